"""Scripts with no randomness in their outcome, so that the two engines can be compared tic by tic."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from logic.rules.loader import RulesFile, load_rules
from logic.world.action import Action
from logic.world.state import AMMO, WEAPON_SLOTS
from training.evaluation.rules.arenas import Arena, Fields, Room, special
from training.evaluation.rules.drivers import Start

WAIT, WALK, RUN, FIRE, USE = Action(), Action(1), Action(1, run=True), Action(attack=True), Action(use=True)
COUNTERS = ("health", "armor", "weapon", *AMMO)
HEIGHTS = tuple(f"{plane} {room}" for plane in ("floor", "ceiling") for room in range(1, 6))
POSITION = ("x", "y", "z")
_FIELD = Arena([Room(4096)], behind=2048, width=4096)
_KEYS = ("bluecard", "yellowskull", "redcard")
TAG, PAD_ID = 5, 1


@dataclass(frozen=True)
class Script:
    """Actions to play in an arena, and the values to compare between the engines."""

    name: str
    arena: Arena
    actions: Sequence[Action]
    watched: Sequence[str]
    start: Start = Start()


def thing(kind: str, x: float = 0, y: float = 0) -> tuple[int, float, float]:
    return load_rules(RulesFile()).actors[kind].number or 0, x, y


def moving() -> Iterator[Script]:
    held = {
        "walking": WALK,
        "running": RUN,
        "backing": Action(-1, run=True),
        "strafing": Action(strafe=1),
        "running aslant": Action(1, -1, run=True),
        "half a stick": Action(0.5, 0.3),
        "turning left": Action(1, turn=3.5),
        "turning right at a run": Action(1, 1, -1.3, run=True),
    }
    for name, action in held.items():
        yield Script(name, _FIELD, [action] * 100, POSITION)
    yield Script("stopping", _FIELD, [RUN] * 30 + [WAIT] * 70, POSITION)
    yield Script("zigzag", _FIELD, ([Action(1, turn=17.3)] * 5 + [Action(1, turn=-17)] * 5) * 10, POSITION)
    steps = [Room(128, ceiling=256), *(Room(48, 16 * n, 256) for n in range(1, 6)), Room(2048, -64, 256)]
    yield Script("up stairs and off a ledge", Arena(steps), [RUN] * 100, POSITION)


def counting() -> Iterator[Script]:
    for number in (7, 5, 16, 4):
        for armor in ("", "greenarmor", "bluearmor"):
            slime = Arena([Room(128, sector={"special": number})], [thing(armor)] if armor else [])
            name = f"slime {number}" + (armor and f" with {armor}")
            yield Script(name, slime, [WALK] + [WAIT] * 400, COUNTERS)
    for namespace, number in (
        ("doom", 64),
        ("doom", 32 + 1),
        ("zdoom", 71),
        ("zdoom", 82),
        ("zdoom", 83),
        ("zdoom", 768),
    ):
        floor = Arena([Room(128, sector={"special": number})], namespace=namespace)
        yield Script(f"floor {number} in {namespace}'s numbering", floor, [WAIT] * 140, COUNTERS)
    suited = Arena([Room(128, sector={"special": 5})], [thing("radsuit")])
    yield Script("slime until a suit wears off", suited, [WALK] + [WAIT] * 2250, COUNTERS)
    for weapon, slot in WEAPON_SLOTS.items():
        if slot > 1:
            arena = Arena([Room(2048)], [thing(kind) for kind in (weapon, "backpack", "cellpack") if kind != "pistol"])
            arming = [WALK] + [WAIT] * 40 + [Action(weapon=slot)] + [WAIT] * 40
            yield Script(f"holding the {weapon}", arena, arming + [FIRE] * 330, COUNTERS)
            yield Script(f"tapping the {weapon}", arena, arming + ([FIRE] * 3 + [WAIT] * 10) * 12, COUNTERS)
    yield Script("firing the last bullet", Arena([Room(256)]), [FIRE] * 760, COUNTERS)
    for name, kind in load_rules(RulesFile()).actors.items():
        if kind.gives and not kind.gives.key and name != "pistol":
            row = Arena([Room(1024)], [thing(name, x) for x in range(64, 800, 60)])
            yield Script(f"a row of {name}", row, [WALK] * 130, COUNTERS, Start(health=38))


def machinery() -> Iterator[Script]:
    """Every line special, set off in front of a room whose neighbours are all of different heights."""
    for number, line in load_rules(RulesFile()).lines.items():
        if line.by != "nothing" and line.does != "endless_lift":  # ViZDoom's starts up or down at random
            fields, is_shut = (
                special(number, 0 if line.behind else TAG),
                "door" in line.does and "close" not in line.does,
            )
            yield machine(f"line {number}: {line.does}", fields, line.by, line.behind, is_shut)


def machine(name: str, fields: Fields, by: str, behind: bool, is_shut: bool, namespace: str = "doom") -> Script:
    moved = Room(64, 24, 24 if is_shut else 112, {"id": TAG})
    around = [Room(64, -40, 144), moved, Room(64, 72, 168), Room(64, 8, 200)]
    if behind:
        rooms = [Room(112), replace(moved, entry=fields), *around[2:], *around[2:]]
    else:
        rooms = [Room(112), Room(512, ceiling=32 if by == "shot" else 128, entry=fields), *around]
    arena = Arena(rooms, [thing("teleportdest", 656), *map(thing, _KEYS)], namespace=namespace)
    trigger = {"use": [USE], "shot": [FIRE], "walk": [WALK] * 12}[by]
    return Script(name, arena, [WALK, WAIT, *trigger] + [WAIT] * 330, (*HEIGHTS, "z"))
