"""Each level is a row of rooms from west to east, so what can be reached follows from its heights."""

import math
from dataclasses import replace

import pygame
import pytest

from logic.bots.pilot import play_to_exit
from logic.check.exits import find_exit
from logic.check.picture import LOST, ROUTE, draw_map
from logic.check.report import report_on, starting_world
from logic.engines.native.engine import NativeEngine
from logic.rules.loader import RulesFile
from logic.wad.level import read_level
from logic.wad.stack import WadStack, pack_wad
from training.evaluation.rules.arenas import Arena, Room, special

BLUE_CARD, RED_CARD, MEDIKIT, CLIP, ROCKET, PAD, PILLAR, KEEN = 5, 13, 2012, 2007, 2010, 14, 2028, 72
SERGEANT, BARON = 9, 3003
HALL, EXIT = Room(256), Room(64, entry=special(52))  # the hall reaches from x = -64 to 192
DOOR, BLUE_DOOR = Room(16, ceiling=0, entry=special(1)), Room(16, ceiling=0, entry=special(26))
GATE = Room(16, ceiling=0, sector={"id": 7})  # that no line on it opens
WALL = Room(64, floor=128)


def raised(height, *rooms):
    return [replace(room, floor=room.floor + height, ceiling=room.ceiling + height) for room in rooms]


def timed_gate(distance):
    """Crossing a line opens the gate for 150 tics, and it takes 62 to open and as many to shut."""
    return Arena([HALL, Room(distance, entry=special(90, 7)), GATE, HALL, EXIT])


@pytest.fixture
def level_of(tmp_path):
    def level_of(arena, lumps=(), change=str):
        path = tmp_path / "arena.wad"
        path.write_bytes(
            pack_wad([("ARENA", b""), ("TEXTMAP", change(arena.text()).encode()), *lumps, ("ENDMAP", b"")])
        )
        return read_level(WadStack(path), None)

    return level_of


@pytest.fixture
def check(art, level_of):
    def check(arena, rules="", skill=3, **options):
        world = starting_world(art, level_of(arena, **options), skill, RulesFile("mine.toml", rules))
        return report_on(world, find_exit(world))

    return check


FINISHABLE = {
    "door": Arena([HALL, DOOR, HALL, EXIT]),
    "key before its door": Arena([HALL, BLUE_DOOR, HALL, EXIT], [(BLUE_CARD, 100, 64)]),
    "highest step": Arena([HALL, *raised(24, HALL, EXIT)]),
    "lift": Arena([Room(256, ceiling=256), Room(64, 96, 256, {"id": 7}, special(62, 7)), *raised(96, HALL, EXIT)]),
    "teleporter": Arena(
        [HALL, Room(64, entry=special(97, 7)), WALL, Room(256, sector={"id": 7}), EXIT], [(PAD, 400, 0)]
    ),
    "shot switch": Arena([HALL, replace(GATE, entry=special(46, 7)), HALL, EXIT]),
    "leap": Arena([Room(512), Room(96, floor=-128), HALL, EXIT]),
    "run over a shallow gap": Arena([Room(512), Room(40, floor=-16), *raised(16, HALL, EXIT)]),
    "floor raised twice": Arena(
        [HALL, *[Room(64, entry=special(58, 7))] * 2, Room(1024, -72, sector={"id": 7}), HALL, EXIT]
    ),
    "timed gate": timed_gate(1024),
    "boss": Arena([HALL, replace(GATE, sector={"id": 666}), HALL, EXIT], [(KEEN, 128, 64)]),
    "Boom door": Arena([HALL, replace(DOOR, entry=special(0x3C07)), HALL, EXIT]),
    "Hexen door": Arena(
        [
            HALL,
            replace(DOOR, entry={"special": 12, "arg1": 16, "arg2": 150, "playeruse": True}),
            HALL,
            Room(64, entry={"special": 243, "playercross": True}),
        ],
        namespace="zdoom",
    ),
}
UNFINISHABLE = {
    "key behind its door": Arena([HALL, BLUE_DOOR, HALL, EXIT], [(BLUE_CARD, 300, 0)]),
    "wrong key": Arena([HALL, BLUE_DOOR, HALL, EXIT], [(RED_CARD, 100, 0)]),
    "step too high": Arena([HALL, *raised(25, HALL, EXIT)]),
    "lintel too low": Arena([HALL, Room(16, ceiling=55), HALL, EXIT]),
    "teleporter with no pad": Arena([HALL, Room(64, entry=special(97, 7)), WALL, Room(256, sector={"id": 7}), EXIT]),
    "pit too wide": Arena([Room(512), Room(320, floor=-128), HALL, EXIT]),
    "gate too far": timed_gate(6000),
    "pillar in the way": Arena([HALL, HALL, EXIT], [(PILLAR, 200, 0)], width=80),
    "bars a player's width apart": Arena([HALL, HALL, EXIT], [(PILLAR, 200, -32), (PILLAR, 200, 32)], width=96),
    "no exit": Arena([HALL, HALL]),
}


@pytest.mark.parametrize("name", FINISHABLE)
def test_a_level_that_passes_can_be_played_to_its_exit(art, check, level_of, name):
    assert check(FINISHABLE[name]).exit == "reachable"
    engine = NativeEngine(art, level_of(FINISHABLE[name]))
    for action in play_to_exit(engine, max_rollouts=30):
        engine.step(action)
    assert engine.state.outcome == "exited"


@pytest.mark.parametrize("name", UNFINISHABLE)
def test_a_level_that_cannot_be_finished_fails(check, name):
    report = check(UNFINISHABLE[name])
    assert (report.exit, report.route) == ("unreachable", [])


def test_a_key_behind_its_own_door_is_named(check):
    report = check(UNFINISHABLE["key behind its door"])
    assert "(192, 0) stays locked (blue). The bluecard at (300, 0) is out of reach." in report.reason
    assert [(item.kind, item.thing, item.x) for item in report.unreachable_items] == [("bluecard", 1, 300)]


def test_the_route_has_only_the_steps_that_it_needs(check):
    report = check(Arena([HALL, BLUE_DOOR, HALL, EXIT], [(RED_CARD, 0, 64), (BLUE_CARD, 100, 0)]))
    assert [(step.deed, step.does or step.target) for step in report.route] == [
        ("take", "bluecard"),
        ("use", "door"),
        ("walk", "exit"),
    ]
    assert 464 <= report.route_length <= 464 * math.sqrt(2)


@pytest.mark.parametrize(("depth", "verdict"), [(24, "reachable"), (25, "unreachable")])
def test_a_key_in_a_pit_counts_only_if_there_is_a_way_back(check, depth, verdict):
    rooms = [Room(256, floor=-depth), HALL, BLUE_DOOR, HALL, EXIT]
    assert check(Arena(rooms, [(BLUE_CARD, -200, 0)], behind=320)).exit == verdict


def test_a_line_that_shuts_the_way_for_good_is_a_dead_end(check):
    rooms = [HALL, Room(2048, entry=special(3, 7)), Room(16, sector={"id": 7}), HALL, EXIT]
    assert "dead end" in check(Arena(rooms)).reason
    assert check(Arena([HALL, replace(rooms[1], length=64), *rooms[2:]])).exit == "reachable"


def test_a_gap_barely_wider_than_the_player_is_found(check):
    # The pillar's box ends at y = -14 and the wall is at 22, so the player's centre must be between 2 and 6.
    assert check(Arena([HALL, HALL, EXIT], [(PILLAR, 200, -30)], width=44)).exit == "reachable"


def test_the_search_follows_the_rules(check):
    assert check(UNFINISHABLE["step too high"], "[world]\nstep_height = 25").exit == "reachable"
    assert check(UNFINISHABLE["wrong key"], '[player]\nkeys = ["blueskull"]').exit == "reachable"
    assert check(FINISHABLE["door"], "[player]\nheight = 126").exit == "unreachable"


@pytest.mark.parametrize(
    ("arena", "edit", "verdict"),
    [
        ("no exit", 'end = "win"', "unknown"),
        ("wrong key", 'spawn = "bluecard", x = 0, y = 0', "unknown"),
        ("wrong key", 'set = "player.keys.bluecard", to = true', "unknown"),
        ("step too high", 'set = "sectors.1.floor", to = 0', "unknown"),
        ("pillar in the way", "remove = 1", "unknown"),
        ("step too high", 'set = "sectors.1.light", to = 0', "unreachable"),
        ("wrong key", 'spawn = "medikit", x = 0, y = 0', "unreachable"),
        ("door", 'set = "sectors.2.floor", to = 100, over = 35', "unknown"),
        ("door", 'end = "win"', "reachable"),
    ],
)
def test_it_is_unknown_where_a_trigger_decides(check, arena, edit, verdict):
    report = check(
        (FINISHABLE | UNFINISHABLE)[arena], f'[[triggers]]\nname = "mine"\nwhen = "kills > 0"\ndo = [{{ {edit} }}]'
    )
    assert report.exit == verdict
    assert ("'mine'" in report.reason) == (verdict == "unknown")


def test_it_is_unknown_where_acs_may_open_the_way(check):
    arena, scripts = Arena([HALL, GATE, HALL], namespace="zdoom"), [("BEHAVIOR", b"ACS\0" + bytes(60))]
    report = check(arena, lumps=scripts)
    assert (report.exit, report.unsupported) == ("unknown", ["ACS"])
    assert check(arena).exit == "unreachable"
    assert check(FINISHABLE["Hexen door"], lumps=scripts).exit == "reachable"


def test_a_search_that_gives_up_says_unknown(art, level_of):
    assert find_exit(starting_world(art, level_of(FINISHABLE["door"])), max_effort=1).verdict == "unknown"


def test_a_start_in_a_wall_fails(check):
    assert "starts in a wall" in check(Arena([HALL, EXIT], width=16)).reason


def test_items_on_a_ledge_or_outside_the_map_are_unreachable(check):
    things = [(MEDIKIT, 100, 0), (CLIP, 400, 0), (ROCKET, 0, 900)]
    report = check(Arena([HALL, EXIT, Room(256, floor=64)], things))
    assert [item.kind for item in report.unreachable_items] == ["clip", "rocketammo"]
    assert report.exit == "reachable" and report.has_faults


def test_missing_and_absent_textures_are_listed(check):
    report = check(FINISHABLE["highest step"], change=lambda text: text.replace("CEIL3_5", "NOSUCH"))
    assert (report.missing_textures, report.bare_lines) == (["NOSUCH"], [])
    report = check(FINISHABLE["highest step"], change=lambda text: text.replace("texturebottom", "comment"))
    assert (report.missing_textures, report.bare_lines) == ([], [2])


@pytest.mark.parametrize(("skill", "bullets", "shells"), [(3, 60, 4), (1, 70, 8)])
def test_ammo_is_weighed_against_the_monsters_health(check, skill, bullets, shells):
    things = [(SERGEANT, 150, 64), (BARON, 150, -64), (CLIP, 64, 0), (ROCKET, 96, 0), (CLIP, 400, 0)]
    balance = check(Arena([HALL, EXIT, Room(256, floor=64)], things), skill=skill).balance
    assert (balance.monsters, balance.health) == (2, 30 + 1000)
    # A bullet or a pellet does 10 on average, the sergeant drops a shotgun, and nothing fires the rocket.
    assert balance.damage == bullets * 10 + shells * 70


def test_the_picture_shows_the_route_and_what_is_out_of_reach(art, level_of):
    def pixels(arena):
        world = starting_world(art, level_of(arena))
        below_legend = pygame.surfarray.array3d(draw_map(world, find_exit(world)))[:, 56:]
        return [int((abs(below_legend.astype(int) - colour) < 8).all(-1).sum()) for colour in (ROUTE, LOST)]

    route, lost = pixels(FINISHABLE["key before its door"])
    assert route > 464 and not lost
    route, lost = pixels(replace(UNFINISHABLE["wrong key"], things=[(MEDIKIT, 300, 0)]))
    assert lost and not route


@pytest.mark.parametrize(
    ("name", "needed"),
    [("MAP02", {"redcard", "bluecard", "yellowcard"}), ("MAP07", {"fatso"}), ("MAP30", {"bossbrain"})],
)
def test_it_finds_the_exit_in_freedoom(wads, art, name, needed):
    world = starting_world(art, read_level(wads, name))
    report = report_on(world, find_exit(world))
    assert report.exit == "reachable"
    assert needed <= {step.target for step in report.route}
