import time

import pytest

from hybrid import Action, Game
from hybrid.session.reloading import Reloader
from logic.wad.stack import pack_wad
from tests.rooms import BLUE_CARD, IMP, PLAYER, SHOTGUN, room_text, write_rooms


def told(reloader):
    for _ in range(600):
        if notice := reloader.poll():
            return notice
        time.sleep(0.05)
    raise AssertionError("the change was never noticed")


def walk(game):
    for action in [Action(forward=1, turn=1)] * 20 + [Action()] * 50:
        game.step(action)
    return game.state.player


@pytest.mark.parametrize("engine", ["native", "vizdoom"])
def test_a_saved_wad_is_taken_in_and_a_broken_one_leaves_the_last_running(tmp_path, engine):
    path = write_rooms(tmp_path / "room.wad", room_text([(BLUE_CARD, 50, 0), (SHOTGUN, 60, 0)]))
    with Game(wad=path, engine=engine) as game:
        reloader, before = Reloader(game), walk(game)
        assert reloader.poll() is None
        path.write_bytes(path.read_bytes()[:99])
        assert "cut off" in told(reloader)
        game.step(Action())
        game.restart()  # from the last good version
        before = walk(game)
        write_rooms(path, room_text([(IMP, -200, 0)], size=300))
        assert told(reloader) == "Reloaded room.wad"
        game.step(Action())
        after = game.state.player
        assert [actor.kind for actor in game.state.actors] == ["doomimp"]
        assert (after.x, after.y, after.angle) == pytest.approx((before.x, before.y, before.angle), abs=1)
        assert before.x > 100 and (after.keys, after.weapons) == (("bluecard",), before.weapons)


def test_saved_rules_are_taken_in(tmp_path):
    (rules := tmp_path / "mine.toml").write_text("")
    with Game(wad=write_rooms(tmp_path / "room.wad", room_text([(IMP, -200, 0)])), rules=rules) as game:
        reloader, before = Reloader(game), walk(game)
        game.edit({"set": "player.armor", "to": 9})
        rules.write_text('[[triggers]]\non = "enter"\nsector = 5\ndo = [{ end = "win" }]')
        assert "mine.toml: triggers[1].sector" in told(reloader)
        rules.write_text("actors.doomimp.health = 7\nplayer.health = 33")
        assert told(reloader) == "Reloaded mine.toml"
        player = game.state.player
        assert (game.state.actors[0].health, player.health, player.armor) == (7, 33, 9)
        assert player.x == pytest.approx(before.x, abs=3)


def test_a_player_whose_place_is_gone_goes_back_to_the_start(tmp_path):
    with Game(wad=write_rooms(tmp_path / "room.wad"), engine="native") as game:
        walk(game)
        write_rooms(tmp_path / "room.wad", room_text([(PLAYER, 8, 8)], start=False, size=64))
        game.reload()
        assert (game.state.player.x, game.state.player.y) == (8, 8)


def test_art_is_read_again_only_when_a_save_may_have_changed_it(tmp_path):
    path = write_rooms(tmp_path / "room.wad", room_text([]))
    with Game(wad=path, engine="native") as game:
        art = game.stream.art
        write_rooms(path, room_text([(IMP, -200, 0)]))
        game.reload()
        assert game.stream.art is art and len(game.state.actors) == 1
        flat = [("F_START", b""), ("MINE", bytes(64 * 64)), ("F_END", b"")]
        path.write_bytes(pack_wad([*game.wads.wads[1].lumps, *flat]))
        game.reload()
        assert ("flat", "MINE") in game.stream.art.ids
