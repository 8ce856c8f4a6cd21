"""Console commands that put every place, weapon, monster and power-up into a few minutes of recording."""

from collections.abc import Callable

import numpy as np

from logic.world.state import WEAPON_SLOTS, WorldState

SCENE_TICS = 140
POWER_UPS = {
    "invulnerabilitysphere": "powerinvulnerable",
    "berserk": "powerstrength",
    "blursphere": "powerinvisibility",
    "radsuit": "powerironfeet",
    "infrared": "powerlightamp",
}
_MONSTERS = ("spectre", "spectre", "doomimp", "cacodemon", "hellknight", "lostsoul", "arachnotron", "revenant", "demon")
_ITEMS = ("healthbonus", "armorbonus", "greenarmor", "redcard", "blueskull", "yellowcard", "backpack", "soulsphere")


def keep_alive_commands(state: WorldState) -> list[str]:
    """Keeps a player alive and armed for as long as a run lasts."""
    commands = [] if state.tic else ["buddha"]
    if state.player.health < 25:
        commands.append("give health 75")
    if state.player.ammo["bullets"] == 0:
        commands.append("give clipbox")
    return commands


class ConsoleEvents:
    """Every few seconds it may move the player, give a weapon or a power-up, and summon a monster or an item."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._power = ""

    def commands(self, state: WorldState) -> list[str]:
        commands, chance, choose = keep_alive_commands(state), self._random.random, self._random.choice
        scene, beat = divmod(state.tic, SCENE_TICS)
        if beat == 0 and scene:
            if self._power:
                commands.append(f"take {POWER_UPS[self._power]}")
            self._power = ""
            # A pickup stands where the map's author meant a player to be.
            pickups = state.actors.columns[state.actors.columns["pickup"]]
            if len(pickups) and chance() < 0.7:
                place = pickups[self._random.integers(len(pickups))]
                commands.append(f"warp {place['x']:.0f} {place['y']:.0f}")
        elif beat == 4:
            if chance() < 0.6:
                weapon = choose(list(WEAPON_SLOTS))
                commands += [f"give {weapon}", f"give {choose(['ammo', 'shellbox', 'cellpack'])}", f"use {weapon}"]
            if chance() < 0.3:
                self._power = str(choose(list(POWER_UPS)))
                commands.append(f"give {self._power}")
        elif beat == 30 and chance() < 0.5:
            commands.append(f"summon {choose(_MONSTERS if chance() < 0.5 else _ITEMS)}")
        return commands


class HomeEvents:
    """It moves the player, changes the counters and brings monsters back, but adds nothing that the map lacks."""

    def __init__(self, seed: int, start: WorldState, random_place: Callable[[], tuple[float, float]]) -> None:
        self._random, self._random_place = np.random.default_rng(seed), random_place
        self._monsters = [actor.kind for actor in start.actors if actor.monster]
        self._weapons = sorted({actor.kind for actor in start.actors} & set(WEAPON_SLOTS))

    def commands(self, state: WorldState) -> list[str]:
        commands, random, player = keep_alive_commands(state), self._random, state.player
        scene, beat = divmod(state.tic, SCENE_TICS)
        if beat == 0 and random.random() < (0.25 if scene else 0.85):
            commands.append("warp {:.0f} {:.0f}".format(*self._random_place()))
        elif beat == 4 and self._weapons and random.random() < 0.15:
            commands.append(f"give {random.choice(self._weapons)}")
        elif beat == 30 and self._monsters and random.random() < 0.15:
            commands.append(f"summon {random.choice(self._monsters)}")
        elif beat % 10 == 7 and random.random() < 0.5:
            counters = {"health": (player.health, 25, 100), "basicarmor": (player.armor, 0, 200)}
            counters |= {"clip": (player.ammo["bullets"], 1, 200), "shell": (player.ammo["shells"], 0, 50)}
            now, least, most = counters[name := str(random.choice(list(counters)))]
            if change := int(least + (most - least) * random.random() ** 1.3) - now:
                commands.append(f"{'give' if change > 0 else 'take'} {name} {abs(change)}")
        return commands
