"""Console commands that put every place, weapon, monster and power-up into a few minutes of recording."""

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
