"""Saves belong to a game, and none is lost to another."""

import shutil
from pathlib import Path

import pytest

from hybrid import Action, Game, UserError
from hybrid.frontends.server.client import Client
from hybrid.frontends.server.protocol import Command, Input
from hybrid.game.saves import GameFiles, read_save
from hybrid.session.session import Session
from hybrid.session.slots import AUTOSAVES, Slots, all_saves
from tests.rooms import IMP, room_text, write_rooms

STORED = Path(__file__).parents[2] / "stored"


def run_until(game, health):
    """One launch, which ends in an autosave. The player's health tells the launches apart."""
    session = Session(game, autosaves=True)
    game.edit({"set": "player.health", "to": health})
    assert session.autosave() is None
    return session


def health_in(session, slot):
    session.load(session.slots.path(slot))
    return session.game.state.player.health


def test_another_game_has_its_own_autosave_which_opens_its_own_wads_and_rules(game, own_home, tmp_path, monkeypatch):
    campaign = run_until(game, 11)
    monkeypatch.chdir(tmp_path)
    Path("hard.toml").write_text("actors.doomimp.health = 7")
    with Game(wad=write_rooms(Path("test.wad"), room_text([(IMP, 200, 0)])), rules="hard.toml") as test:
        run_until(test, 22)
    monkeypatch.chdir("/")
    assert health_in(campaign, "auto") == 11
    latest, earlier = all_saves("auto")
    assert str(latest).startswith("test.wad + hard.toml, MAP01, ") and str(earlier).startswith("arena.wad, MAP01, ")
    campaign.load(latest.path)
    assert (game.state.player.health, game.state.actors[0].health) == (22, 7)
    assert game.rules.path == tmp_path / "hard.toml" and campaign.frame().any()


def test_a_save_whose_wad_has_changed_names_it_and_leaves_the_game_as_it_was(game, own_home, tmp_path):
    with Game(wad=write_rooms(tmp_path / "test.wad"), engine="native") as test:
        path = Session(test).save("quick")
    write_rooms(tmp_path / "test.wad", room_text(size=300))
    files, state = game.files, game.state
    with pytest.raises(UserError, match="test.wad has changed since"):
        Session(game).load(path)
    assert game.files == files and game.state is state


def test_a_new_run_keeps_earlier_runs_autosaves_and_a_continued_one_replaces_its_own(game, own_home):
    for health in (11, 22, 33):
        session = run_until(game, health)
    session.autosave()
    (continued := Session(game, autosaves=True)).load(session.slots.path("auto"))
    game.edit({"set": "player.health", "to": 44})
    continued.autosave()
    assert [health_in(session, slot) for slot in AUTOSAVES] == [44, 22, 11]


def test_a_dead_player_never_replaces_a_living_one(game, own_home, tmp_path):
    session = run_until(game, 11)
    session.save("quick")
    game.save(tmp_path / "a.save")
    game.edit({"set": "player.health", "to": 0})
    game.skip(Action())
    session.autosave()
    for save in (lambda: session.save("quick"), lambda: game.save(tmp_path / "a.save")):
        with pytest.raises(UserError, match="The player is dead"):
            save()
    assert read_save(session.save("slot-1")).is_dead
    assert health_in(session, "quick") == health_in(session, "auto") == 11


def test_a_save_replaces_a_save_and_nothing_else(game, tmp_path):
    for _ in range(2):
        game.save(tmp_path / "a.save")
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="overwrite=True"):
        game.save(notes)
    with pytest.raises(UserError, match="one of this run's inputs"):
        game.save(game.wads.files[-1], overwrite=True)
    assert notes.read_text() == "mine"
    game.save(notes, overwrite=True)
    assert read_save(notes).game == game.files


def test_the_slots_that_all_games_once_shared_move_to_their_own_game(own_home):
    own_home.mkdir(parents=True)
    shutil.copy(STORED / "format-1.save", own_home / "slot-2.save")
    slots = Slots(GameFiles(("freedoom2.wad",)))
    assert slots.summary("slot-2").map == "MAP01"
    assert slots.path("slot-2").read_bytes() == (STORED / "format-1.save").read_bytes()


def test_each_browser_tab_has_its_own_slot_and_a_new_tab_can_open_any(game, own_home):
    def command(client, type, text=""):
        return client.tick(Input(type="input", number=0), [Command(type=type, text=text)], False, 1)[1]

    other = game.fork()
    clients = Client(game, print), Client(other, print)
    for client, own, health in zip(clients, (game, other), (11, 22), strict=True):
        own.edit({"set": "player.health", "to": health})
        command(client, "save")
    command(clients[0], "load")
    assert game.state.player.health == 11
    (newest, _), _ = Client(game, print).greeting()["saves"]
    command(clients[0], "load", newest)
    assert game.state.player.health == 22
    assert "There is no save slot" in command(clients[0], "load", "../quick")["answer"][0]
