"""A whole game: its face, its shape, its own weapons and sounds, and the one file that it is packed in."""

import re
import time
import tomllib
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest

from hybrid import Action, Game, UserError
from hybrid.frontends.server.client import Client
from hybrid.frontends.server.protocol import Command, Input
from hybrid.game.packing import pack_game
from hybrid.session.reloading import Reloader
from hybrid.session.session import Session
from logic.audio.sounds import Listener
from tests.rooms import room_text, write_rooms, zipped

ROOT = Path(__file__).parents[3]
HEIST = ROOT / "examples" / "gem-heist"


@pytest.fixture
def make(tmp_path):
    """A game of three bare rooms with these rules."""

    def make(rules):
        (folder := tmp_path / "game").mkdir(exist_ok=True)
        write_rooms(folder / "rooms.wad", *[room_text()] * 3)
        (folder / "Rules.toml").write_text(rules)
        return folder

    return make


def test_the_example_is_packed_and_played_from_its_title_to_its_end(tmp_path):
    pack_game(HEIST, tmp_path / "heist.pk3")
    seen, heard = [], set()
    with Game(wad=tmp_path / "heist.pk3", skill=1) as game:
        session, listener = Session(game), Listener(game.wads)
        session.on_screen = seen.append
        for task in (
            "pick up the nailgun, then kill a zombie, then pick up a gem, then find the exit",
            "find the exit",
            "kill the king",
        ):
            while session.is_waiting:
                session.go_on()
            for action in game.instruct(task):
                session.play(action)
                heard |= {each.lump for each in listener.hear(game.state, game.engine.rules)}
                if game.state.outcome:
                    break
        gems = game.state.variables["gems"]
        session.go_on(), session.go_on()
        assert (session.screen().heading, game.state.map, game.state.variables["gems"]) == ("Gem Heist", "MAP01", 0)
    levels = ["The Gatehouse finished", "The Mine", "The Mine finished", "The Vault", "The Vault finished"]
    assert [each.heading for each in seen] == ["Gem Heist", *levels, "You win"]
    assert gems > 100 and seen[-1].text == f"You walk out with {gems:.0f} gems." and {"GEM", "NAIL", "ALARM"} <= heard


def test_the_tutorials_rules_are_the_examples():
    shown = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/reference/tutorial.md").read_text(), re.S)
    assert len(shown) > 5 and all(block in (HEIST / "rules.toml").read_text() for block in shown)


def test_new_makes_a_game_that_checks_packs_and_is_filmed_with_its_title(command):
    for line in ("new my_game", "check my_game", "pack my_game", "play my_game.pk3 --tics 5 --video a.mp4"):
        assert (result := command(*line.split())).returncode == 0, result.stderr
    assert tomllib.loads((command.folder / "my_game/rules.toml").read_text())["game"]["title"] == "My Game"
    assert imageio_ffmpeg.count_frames_and_secs(command.folder / "a.mp4")[0] > 5 + 70
    for line in ("new my_game", "pack my_game"):
        assert "already" in command(*line.split()).stderr


def test_a_start_message_and_the_readouts_are_the_same_pixels_at_every_level(make):
    rules = """variables.gems = 2
    hud.gems = { text = "Gems {variables.gems}/3 {sic}", colour = "#00ff00" }
    hud.fuse = { countdown = "61.5 - seconds", corner = "bottom left" }
    hud.life = { bar = "player.health", most = 200, colour = "#0000ff" }
    hud.never = { counter = "1", when = "kills > 0" }
    triggers = [{ on = "start", do = [{ say = "Gems: {variables.gems + 1}/3" }] }]"""
    with Game(wad=make(rules)) as game:
        assert game.state.message == "Gems: 3/3"
        assert [(each.text, each.share) for each in game.state.hud] == [
            ("Gems 2/3 {sic}", None),
            ("1:02", None),
            ("", 0.5),
        ]
        black = np.zeros((240, 320, 3), np.uint8)
        written = game.stream.hud.over(black, game.state)
        assert (written == (0, 0, 255)).all(2).sum() == 30 * 5 and written[70:90].any()
        for level in game.stream.levels:
            game.grounding = level
            assert np.array_equal(game.redraw()[written.any(2)], written[written.any(2)])
        for _ in range(140):
            game.skip(Action())
        assert not game.state.message and game.state.hud[1].text == "0:58"


def test_lasting_variables_go_on_and_go_back_at_a_death_and_a_rule_chooses_the_map(make, tmp_path):
    rules = """variables = { gold = 0, here = 0 }
    game = { lasting = ["gold"], lose = "Lost {variables.gold}" }
    maps.map03 = { next = "MAP02" }"""
    with Game(wad=make(rules)) as game:
        game.edit(
            {"set": "variables.gold", "to": 5}, {"set": "variables.here", "to": 1}, {"end": "win", "next": "map03"}
        )
        game.next_map()
        assert (game.state.map, game.map_ahead, dict(game.state.variables)) == (
            "MAP03",
            "MAP02",
            {"gold": 5, "here": 0},
        )
        game.edit({"set": "variables.gold", "by": 3})
        game.save(tmp_path / "a.save")
    (tmp_path / "game/Rules.toml").write_text("# A save holds its own rules.")
    with Game.load(tmp_path / "a.save") as game:
        game.edit({"end": "lose"})
        assert ((session := Session(game)).screen().heading, session.screen().text) == ("You lose", "Lost 8")
        session.go_on()
        assert game.state.variables["gold"] == 5
        game.edit({"end": "win", "next": "end"})
        assert game.map_ahead is None


def test_a_browser_waits_at_the_title(make):
    client, walk = (
        Client(game := Game(wad=make('game = { title = "<b>Mine", text = "Go" }')), print),
        Input(type="input", number=0),
    )
    ending = client.tick(walk, [Command(type="pause")], True, 1)[1]["state"]["ending"]
    assert (ending["heading"], ending["text"], game.state.tic) == ("<b>Mine", "Go", 0)
    assert client.tick(walk, [Command(type="next")], True, 1)[1]["state"]["ending"] is None and game.state.tic == 1
    assert "Only the window" in client.tick(walk, [Command(type="prompt", text="/keep")], True, 1)[1]["answer"][0]


def test_an_own_weapon_uses_its_own_ammo_and_its_sprites_need_no_origin(tmp_path):
    with Game(wad=HEIST) as game:
        game.edit({"set": "player.god", "to": True}, {"spawn": "nailbox", "x": "player.x", "y": "player.y"})
        for tic in range(60):
            game.skip(Action(forward=tic < 2, attack=tic >= 50))
        player = game.state.player
        assert (player.weapon_kind, player.weapon, player.ammo["bullets"]) == ("nailgun", 4, 50)
        assert player.ammo["nails"] == 150 - 4 and player.max_ammo["nails"] == 300
        game.redraw()
        rows, columns = np.nonzero(
            game.drawing.gbuffer.pixels["material"] == game.stream.art.front_view(player.pose.sprite)
        )
        assert rows.max() == 207 and abs(columns.mean() - 160) < 8
        game.save(tmp_path / "a.save")
    with Game.load(tmp_path / "a.save") as loaded:
        assert loaded.state.player == player


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ('actors.a = { like = "demon", sprite = "NOPE" }', "sprite NOPE"),
        ('triggers = [{ on = "start", map = "MAP1", do = [{ say = "a" }] }]', "'map1', which is not a map"),
        ('triggers = [{ on = "start", map = "MAP03", do = [{ spawn = "demon", at = 9 }] }]', "no thing with the id 9"),
        ('triggers = [{ on = "start", do = [{ play = "../../x" }] }]', "not a sound"),
        ('triggers = [{ when = "event.x > 0", do = [{ say = "a" }] }]', "waits for an event"),
        ('hud.a.text = "{variables.gem}"', "hud.a.text: variables.gem"),
        ('hud.a.counter = "random"', "cannot be random"),
        ('weapons.a = { like = "pistol", ammo = "nail" }', "not a kind of ammo"),
        ('game.lasting = ["a"]', "not a variable"),
    ],
)
def test_play_check_and_pack_refuse_the_same_rules(rules, cause, make, command, tmp_path):
    for opening in (lambda: Game(wad=make(rules)), lambda: pack_game(make(rules), tmp_path / "a.pk3")):
        with pytest.raises(UserError, match=cause):
            opening()
    assert cause in command("check", make(rules)).stderr


def test_check_accepts_a_kind_that_a_trigger_defines(make, command):
    edits = '[{ define = "king", like = "demon", changes = { scale = 2 } }, { spawn = "king", x = 0, y = 150 }]'
    for cause in ('on = "start"', 'on = "kill"'):
        assert command("check", make(f"triggers = [{{ {cause}, do = {edits} }}]")).returncode == 0


def test_a_game_reads_no_other_file_and_packs_none_of_plays(make, tmp_path):
    folder = make("")
    for name in (".secret", "old.pk3", "run.save"):
        (folder / name).write_text("mine")
    assert [each.name for each in pack_game(folder, tmp_path / "a.pk3")] == ["Rules.toml", "rooms.wad"]
    for target in (tmp_path / "a.pk3", tmp_path):
        (folder / "link").symlink_to(target)
        with pytest.raises(UserError, match="is a link"):
            Game(wad=folder)
        (folder / "link").unlink()


@pytest.mark.parametrize("is_packed", [False, True])
def test_saving_any_of_its_files_reloads_it(is_packed, make, tmp_path):
    def saved(rules):
        folder = make(rules)
        zipped(tmp_path / "a.pk3", {each.name: each.read_bytes() for each in folder.iterdir()})
        return tmp_path / "a.pk3" if is_packed else folder

    with Game(wad=saved("player.health = 10")) as game:
        reloader, deadline = Reloader(game), time.monotonic() + 20
        saved("player.health = 200")
        while not reloader.poll() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert game.state.player.health == 200
