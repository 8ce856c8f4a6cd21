"""Scripts for what a map can say beyond Doom's specials: UDMF's flags and damage, and Boom's forces and machinery."""

from collections.abc import Iterator
from dataclasses import replace

from logic.wad.forces import PULLER, PUSHER
from logic.world.action import Action
from training.evaluation.rules.arenas import Arena, Fields, FreeLine, Room, special
from training.evaluation.rules.scripts import COUNTERS, FIRE, HEIGHTS, RUN, TAG, USE, WAIT, WALK, Script, thing

_FRICTION, _PUSH = 256, 512  # Boom's flags, in a sector's special
_WATCHED = (*COUNTERS, *HEIGHTS)
_LIFT_FLOOR = {"special": 23, "arg0": TAG, "arg1": 16, "arg2": 24}  # Floor_RaiseByValue
_ABOUT_FACE = Action(turn=180)


def scripts() -> Iterator[Script]:
    for name, arena, actions in (*_flags(), *_activations(), *_sectors(), *_forces(), *_teleporters()):
        yield Script(name, arena, actions, _WATCHED)


Case = tuple[str, Arena, list[Action]]


def _udmf(*rooms: Room, **others: object) -> Arena:
    return Arena(rooms, namespace="zdoom", **others)  # type: ignore[arg-type]


def _flags() -> Iterator[Case]:
    for flag in ("blockplayers", "blockeverything", "jumpover", "blockmonsters", "blockfloaters"):
        yield flag, _udmf(Room(192), Room(512, entry={flag: True})), [RUN] * 50
    target = Room(256, ceiling=32, sector={"id": TAG}, entry=_LIFT_FLOOR | {"impact": True})
    for flag in ("blockhitscan", "blocksight"):
        yield f"a shot through {flag}", _udmf(Room(128), Room(64, entry={flag: True}), target), [FIRE] + [WAIT] * 40
    arming = [WALK] + [WAIT] * 40 + [Action(weapon=5)] + [WAIT] * 40 + [FIRE] + [WAIT] * 50
    for flag in ("blockprojectiles", "blockplayers"):
        # A missile that gets through raises the floor that the player stands on.
        beyond = Room(2048, entry=_LIFT_FLOOR | {"missilecross": True})
        rooms = Room(512, sector={"id": TAG}), Room(64, entry={flag: True}), beyond
        yield f"a rocket through {flag}", _udmf(*rooms, things=[thing("rocketlauncher")]), arming
    switch = Room(64, sector={"id": TAG}, entry=_LIFT_FLOOR | {"playeruse": True})
    for flag in ("blockuse", "blocksound"):
        yield f"a press through {flag}", _udmf(Room(88), Room(16, entry={flag: True}), switch), [USE] + [WAIT] * 30


def _activations() -> Iterator[Case]:
    def line(**flags: object) -> Arena:
        own = Room(512, entry=_LIFT_FLOOR | {"repeatspecial": True} | flags)
        return _udmf(Room(112), own, Room(64, sector={"id": TAG}))

    there_and_back = [WALK] * 22 + [WAIT] * 25 + [_ABOUT_FACE] + [WALK] * 22 + [WAIT] * 40
    both = line(playeruse=True, playercross=True)
    yield "a line that is used and then crossed", both, [USE] + [WAIT] * 20 + [WALK] * 20 + [WAIT] * 20
    yield "firstsideonly", line(playercross=True, firstsideonly=True), there_and_back
    behind = [WALK] * 11 + [WAIT] * 30 + [_ABOUT_FACE, USE] + [WAIT] * 20
    yield "playeruseback", line(playeruse=True, playeruseback=True), behind
    yield "playerpush", line(playerpush=True, blocking=True, repeatspecial=False), [WALK] * 40
    second: Fields = _LIFT_FLOOR | {"arg0": TAG + 1, "playeruse": True}
    first = Room(16, entry=_LIFT_FLOOR | {"playeruse": True, "passuse": True})
    rooms = Room(88), first, Room(64, sector={"id": TAG}, entry=second), Room(64, sector={"id": TAG + 1})
    yield "passuse", _udmf(*rooms), [USE] + [WAIT] * 30
    tagged = Room(64, sector={"id": 1, "moreids": f"9 {TAG}"}, entry=_LIFT_FLOOR | {"playeruse": True})
    yield "moreids", _udmf(Room(112), tagged), [USE] + [WAIT] * 30


def _sectors() -> Iterator[Case]:
    for fields, suited in (
        ({"damageamount": 7}, False),
        ({"damageamount": 2, "damageinterval": 5}, False),
        ({"damageamount": 7, "leakiness": 256}, True),
        ({"damageamount": 7}, True),
        ({"damageamount": 3, "special": 69}, False),
    ):
        arena = _udmf(Room(128), Room(512, sector=fields), things=[thing("radsuit")] * suited)
        yield f"{fields}{' in a suit' * suited}", arena, [WALK] * 25 + [WAIT] * 120
    hurting, healing = Room(128, sector={"damageamount": 20}), Room(512, sector={"damageamount": -3})
    yield (
        "a sector that heals",
        _udmf(Room(96), hurting, healing),
        [WALK] * 12 + [WAIT] * 70 + [WALK] * 20 + [WAIT] * 99,
    )
    yield "gravity", _udmf(Room(128), Room(2048, -256, sector={"gravity": 0.25})), [RUN] * 80


def _forces() -> Iterator[Case]:
    def floor(number: int, dx: int, dy: int, flags: int = 0, things: tuple = ()) -> Arena:
        control = FreeLine((-128, 600, dx - 128, 600 + dy), 0, special(number, TAG))
        rooms = Room(1064), Room(4096, sector={"id": TAG, "special": flags})
        return Arena(rooms, things, behind=1000, width=4096, lines=[control])

    stroll = [WALK] * 40 + [WAIT] * 60
    yield "ice", floor(223, 180, 0, _FRICTION), stroll
    yield "mud", floor(223, 60, 0, _FRICTION), [RUN] * 60 + [WAIT] * 30
    yield "friction without the sector's flag", floor(223, 180, 0), stroll
    yield "wind", floor(224, 64, 32, _PUSH), stroll
    yield "a current", floor(225, -16, 48, _PUSH), stroll
    yield "a point that pushes", floor(226, 100, 0, _PUSH, ((PUSHER, 200, 40),)), stroll
    yield "a point that pulls", floor(226, 60, 0, _PUSH, ((PULLER, 300, 70),)), [WALK] * 30 + [WAIT] * 12
    yield "a conveyor", floor(252, 96, 64), stroll
    yield "a conveyor that scrolls", floor(253, -32, 128), stroll
    yield "a slow conveyor", floor(252, 8, 16), stroll
    yield "a floor that only scrolls", floor(251, 96, 64), stroll
    for name, number in (("a conveyor that a lift drives", 247), ("a conveyor that a lift speeds up", 216)):
        # The line's own sector is its control, and a switch lowers that by 24.
        control = FreeLine((700, 0, 700, 16), 2, special(number, TAG))
        rooms = Room(112, sector={"id": TAG}), Room(512, entry=special(23, 9)), Room(256, 24, sector={"id": 9})
        yield name, Arena(rooms, width=4096, lines=[control]), [USE] + [WAIT] * 70
    water = FreeLine((700, 0, 700, 16), 2, special(242, TAG))
    rooms = Room(128), Room(512, -64, sector={"id": TAG, "special": 7}), Room(256, -16)
    yield "a fall into deep slime", Arena(rooms, lines=[water]), [WALK] * 25 + [WAIT] * 80


def _teleporters() -> Iterator[Case]:
    hall = Arena([Room(256), Room(2048, 32, 256)], width=2048)
    for number in (243, 262):
        ends = FreeLine((64, 64, 64, -64), 0, special(number, TAG)), FreeLine((900, 0, 990, 90), 1, {"id": TAG})
        yield f"line {number}: to another line", replace(hall, lines=ends), [Action(1, 0.3)] * 50
