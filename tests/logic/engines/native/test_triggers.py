import pytest

from logic.world.action import Action
from logic.world.edits import Edit
from tests.worlds import FIRE, USE, WAIT, WALK, of_kind, run
from training.evaluation.rules.arenas import Arena, Room, special
from training.evaluation.rules.scripts import thing

COUNT = '[variables]\ncount = 0\n[[triggers]]\ndo = [{ set = "variables.count", by = 1 }]\n'
TWO_ROOMS = [Room(128), Room(512, sector={"id": 7})]


def test_a_condition_fires_when_it_becomes_true_and_not_while_it_stays_so(native):
    engine = native(rules=COUNT + 'when = "player.health < 50"')
    for health, count in ((40, 1), (30, 1), (90, 1), (10, 2)):
        engine.edit([Edit(set="player.health", to=health)])
        run(engine, WAIT, 3)
        assert engine.state.variables["count"] == count


@pytest.mark.parametrize(
    ("cause", "arena", "action", "count"),
    [
        ('on = "timer"\nevery = 30', Arena(TWO_ROOMS), WAIT, 3),
        ('on = "timer"\nevery = 30\nonce = true', Arena(TWO_ROOMS), WAIT, 1),
        ('on = "enter"\ntag = 7', Arena(TWO_ROOMS), WALK, 1),
        ('on = "enter"\ntag = 7', Arena(TWO_ROOMS), WAIT, 0),
        ('on = "use"', Arena([Room(100)]), USE, 1),
        ('on = "activate"\ntag = 7', Arena([Room(100), Room(256, sector={"id": 7}, entry=special(13, 7))]), WALK, 1),
        ('on = "pickup"\nkind = "Clip"', Arena(TWO_ROOMS, [thing("clip", 99), thing("shell", 150)]), WALK, 1),
        ('on = "kill"\nkind = "zombieman"', Arena(TWO_ROOMS, [thing("zombieman", 40)], width=48), FIRE, 1),
    ],
)
def test_an_event_sets_off_its_trigger(native, cause, arena, action, count):
    engine = native(arena, COUNT + cause)
    run(engine, action, 100)
    assert engine.state.variables["count"] == count


def test_a_flood_rises_evenly_and_carries_the_player(native):
    engine = native(rules='[[triggers]]\non = "start"\ndo = [{ set = "sectors.0.floor", by = 40, over = 80 }]')
    assert [engine.step(WAIT).player.z for _ in range(90)] == [min(tic / 2, 40) for tic in range(1, 91)]


@pytest.mark.parametrize(("end", "outcome"), [("win", "exited"), ("lose", "died")])
def test_a_trigger_ends_the_level(native, end, outcome):
    engine = native(rules=f'[[triggers]]\nwhen = "seconds >= 1"\ndo = [{{ end = "{end}" }}]')
    run(engine, WAIT, 50)
    assert (engine.state.outcome, engine.state.tic) == (outcome, 35)


def test_a_trigger_that_sets_itself_off_for_ever_is_stopped_and_named(native):
    rules = """
        [[triggers]]
        name = "echo"
        on = "spawn"
        do = [{ spawn = "clip", x = 200, y = 0 }, { spawn = "clip", x = 200, y = 0 }]
    """
    engine = native(rules=rules)
    engine.edit([Edit(spawn="clip", x=200, y=0)])
    with pytest.warns(UserWarning, match=r"mine.toml: triggers\[1\] \('echo'\) sets itself off for ever"):
        clips = len(engine.step(WAIT).actors)
    engine.edit([Edit(spawn="clip", x=200, y=0)])
    assert len(engine.step(WAIT).actors) == clips + 1


@pytest.fixture
def example(native, request):
    return lambda name: native("MAP01", (request.config.rootpath / "examples" / f"{name}.toml").read_text())


@pytest.mark.filterwarnings("error")
def test_in_the_barrel_game_a_shove_moves_barrels(example):
    engine = example("barrels")
    first = next(each for each in of_kind(engine, "explosivebarrel") if (each.x, each.y) == (-110, -192))
    run(engine, WALK, 40)
    assert next(each for each in engine.state.actors if each.id == first.id).x > first.x + 64


@pytest.mark.filterwarnings("error")
def test_in_the_flood_game_standing_still_is_death(example):
    engine = example("flood")
    run(engine, WAIT, 600)
    assert engine.state.outcome == "died" and engine.state.sectors[0].floor > 16


@pytest.mark.filterwarnings("error")
def test_the_hunt_is_won_by_three_kills(example):
    engine = example("hunt")
    for kind in ("brute", "elder", "ancient"):
        assert not engine.state.outcome
        engine.edit([Edit(set=f"actors.{of_kind(engine, kind)[0].id}.health", to=0)])
        engine.step(Action())
    assert engine.state.outcome == "exited"
