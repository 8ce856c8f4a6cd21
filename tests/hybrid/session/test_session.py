"""The game around the level, in both engines."""

import zipfile

import pytest

from hybrid import Action, Game, UserError
from hybrid.session.commands import run_command
from hybrid.session.demos import DemoRecorder, read_demo, replay
from hybrid.session.session import Session
from tests.rooms import EXIT, SHOTGUN, ZOMBIE, room_text, write_rooms

SECRET_EXIT = 244
WALK, FIGHT = Action(1), Action(0.3, turn=1, attack=True)


@pytest.fixture(params=["vizdoom", "native"])
def session(request, tmp_path, own_home):
    """In a room with a shotgun ahead and a zombie behind, whose east wall is the exit."""
    wad = write_rooms(tmp_path / "room.wad", *[room_text([(SHOTGUN, 80, 0), (ZOMBIE, -200, 200)])] * 2)
    with Game(wad=wad, engine=request.param, skill=1) as game:
        yield Session(game, autosaves=True)


def play(session, action, tics):
    states = []
    for _ in range(tics):
        session.play(action)
        states.append(session.game.state.to_json())
    return states


def leave(session):
    for tic in range(200):
        session.play(Action(1, use=bool(tic % 2)))


def test_a_level_tells_of_its_pickup_and_ends_in_a_tally_and_an_autosave(session):
    leave(session)
    assert session.take_notices() == ["Picked up: shotgun"] and session.screen().heading == "MAP01 finished"
    assert list(session.screen().rows.values())[:3] == ["0 of 1", "0 of 0", "0 of 0"]
    session.go_on()
    session.restart("MAP01")
    session.load(session.slots.path("auto"))
    assert session.game.state.map == "MAP02" and "shotgun" in session.game.state.player.weapons


@pytest.mark.parametrize("engine", ["vizdoom", "native"])
def test_a_secret_exit_leads_to_the_secret_map(tmp_path, engine):
    room = room_text().replace(f"special = {EXIT}", f"special = {SECRET_EXIT}")
    with Game("MAP15", write_rooms(tmp_path / "rooms.wad", *[room] * 31), engine=engine) as game:
        leave(session := Session(game))
        assert "secret exit" in session.screen().heading
        session.go_on()
        assert game.state.map == "MAP31"


def test_play_goes_on_from_a_rewind_as_it_did_the_first_time(session):
    states = play(session, FIGHT, 100)
    for _ in range(10):
        session.step_back()
    session.end_rewind()
    assert session.game.state.to_json() == states[79]
    assert play(session, FIGHT, 20) == states[80:]


def test_a_demo_replays_through_a_rewind_and_an_edit(session, tmp_path):
    session.demo = DemoRecorder(session.game, path := tmp_path / "a.demo")
    states = play(session, FIGHT, 20)
    session.step_back()
    session.end_rewind()
    states += play(session, WALK, 5)
    session.game.edit({"set": "look", "to": "night"})
    states += play(session, FIGHT, 5)
    session.demo.write()
    runs = read_demo(path)
    with Game.from_snapshot(runs[0].start) as game:
        assert [game.skip(action) or game.state.to_json() for action in replay(game, runs, path)] == states


def test_a_demo_replays_through_a_hot_reload_whatever_becomes_of_the_wad(session, tmp_path):
    session.demo = DemoRecorder(session.game, path := tmp_path / "a.demo")
    states = play(session, FIGHT, 5)
    write_rooms(tmp_path / "room.wad", room_text([(SHOTGUN, 200, 90)], size=300))
    session.game.reload()
    states += play(session, WALK, 5)
    session.demo.write()
    (tmp_path / "room.wad").unlink()
    runs = read_demo(path)
    with Game.from_snapshot(runs[0].start) as game:
        assert [game.skip(action) or game.state.to_json() for action in replay(game, runs, path)] == states


def test_quitting_at_the_tally_keeps_the_finished_level(session):
    leave(session)
    session.autosave()
    session.restart()
    session.load(session.slots.path("auto"))
    session.go_on()
    assert session.game.state.map == "MAP02"


def test_a_later_demo_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.demo", "w") as archive:
        archive.writestr("demo.json", '{"format_version": 9}')
    with pytest.raises(UserError, match="format version 9"):
        read_demo(tmp_path / "a.demo")


def test_the_automap_shows_only_what_was_seen_and_a_save_keeps_that(game, own_home):
    session = Session(game)
    view, session.shows_map = session.frame(), True
    seen, mapped = session.automap.seen.copy(), session.frame()
    assert seen[game.state.player.sector] and 0 < seen.mean() < 0.5
    assert (mapped[208:] == view[208:]).all() and mapped[104, 160].tolist() == [255] * 3
    session.save("slot-1")
    session.restart()
    session.load(session.slots.path("slot-1"))
    assert (session.automap.seen == seen).all()
    with pytest.raises(UserError, match="Nothing has been saved as slot-2"):
        session.load(session.slots.path("slot-2"))


def test_the_player_takes_over_from_the_agent(game):
    session = Session(game)
    assert run_command(session, "prompt", "/do turn around") == ["The agent sets off"]
    assert session.steer(Action()).turn and session.steer(WALK) == WALK and session.steer(Action()) == Action()


def test_a_death_returns_to_the_last_save_and_undo_keeps_a_later_camera(game, own_home):
    session = Session(game)
    game.edit({"set": "player.armor", "to": 7})
    session.save("quick")
    game.edit({"set": "player.armor", "to": 9}, {"end": "lose"})
    session.go_on()
    assert (game.state.outcome, game.state.player.armor) == (None, 7)
    game.prompt('{ set = "look", to = "fog" }')
    game.camera = "third"
    game.undo()
    assert (game.state.look, game.camera) == ("", "third")
