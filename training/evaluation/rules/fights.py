"""Fights are random, so the two engines are compared by the mean of many trials."""

from collections.abc import Iterator
from dataclasses import dataclass

from logic.rules.loader import RulesFile, load_rules
from logic.world.action import Action
from logic.world.state import WEAPON_SLOTS
from training.evaluation.rules.arenas import Arena, Room
from training.evaluation.rules.drivers import EngineDriver, Start, open_drivers
from training.evaluation.rules.scripts import FIRE, WAIT, WALK, thing

_EXPOSED_TICS, _DEEP_HEALTH = 700, 30_000
_MAX_SHOTS = 150
# Tics from one shot to the next with the trigger held, and the monster that each weapon is tried on.
_WEAPONS = {
    "fist": (17, "demon"),
    "chainsaw": (4, "demon"),
    "pistol": (14, "demon"),
    "shotgun": (37, "hellknight"),
    "supershotgun": (51, "baronofhell"),
    "chaingun": (4, "demon"),
    "rocketlauncher": (20, "baronofhell"),
    "plasmarifle": (3, "hellknight"),
    "bfg9000": (40, "spidermastermind"),
}


@dataclass(frozen=True)
class Fight:
    """One monster against the player."""

    monster: str
    weapon: str = ""  # with none, the player stands still and takes what comes

    @property
    def arena(self) -> Arena:
        if not self.weapon:
            return Arena([Room(1024, ceiling=192)], [thing(self.monster, 256)], behind=384, width=1024)
        # A pen keeps it in the line of fire, so that the script needs no aim.
        radius = int(load_rules(RulesFile()).actors[self.monster].radius) + 2
        gap = 20 if WEAPON_SLOTS[self.weapon] == 1 else 160
        rooms = [Room(64 + gap), Room(2 * radius, entry={"blocking": True})]
        arms = [thing(kind) for kind in (self.weapon, "backpack") if kind not in ("fist", "pistol")]
        ammo = [thing(kind) for kind in ("shellbox", "rocketbox", "cellpack", "clipbox")] * 5
        return Arena(rooms, [*arms, *ammo, thing(self.monster, gap + radius)], width=2 * radius)


def fights() -> Iterator[Fight]:
    """Each monster attacking, each shot by a weapon that suits its health, and each weapon on some monster."""
    monsters = {name: kind for name, kind in load_rules(RulesFile()).actors.items() if kind.monster and kind.speed}
    yield from (Fight(name) for name in monsters)
    suited = (
        Fight(name, "pistol" if kind.health <= 100 else "shotgun" if kind.health <= 500 else "supershotgun")
        for name, kind in monsters.items()
    )
    yield from dict.fromkeys([*suited, *(Fight(monster, weapon) for weapon, (_, monster) in _WEAPONS.items())])


def trials(fight: Fight, count: int, rules: RulesFile | None = None) -> list[list[float]]:
    """ViZDoom's figures, and the native engine's."""
    with open_drivers([fight.arena], rules) as engines:
        measure = _shots_to_kill if fight.weapon else _damage_taken
        return [[measure(engine, fight, seed) for seed in range(count)] for engine in engines]


def _damage_taken(engine: EngineDriver, fight: Fight, seed: int) -> float:
    engine.begin(0, seed, Start(_DEEP_HEALTH))
    engine.play(WAIT, _EXPOSED_TICS)
    return _DEEP_HEALTH - engine.read()["health"]


def _shots_to_kill(engine: EngineDriver, fight: Fight, seed: int) -> float:
    engine.begin(0, seed, Start(invulnerable=True))
    engine.play(WALK)
    engine.play(WAIT, 40)
    if engine.read()["weapon"] != WEAPON_SLOTS[fight.weapon]:
        engine.play(Action(weapon=WEAPON_SLOTS[fight.weapon]))
    engine.play(WAIT, 40)
    shots = 0
    while shots < _MAX_SHOTS and engine.is_alive(fight.monster):
        engine.play(FIRE, _WEAPONS[fight.weapon][0])
        shots += 1
    return shots
