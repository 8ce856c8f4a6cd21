import math
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from hybrid import Action, Game, UserError
from hybrid.prompts.footage import last_frames, read_picture
from hybrid.session.commands import run_command
from hybrid.session.recorders import video_file
from hybrid.session.session import Session
from logic.engines.native.doors import find_doors
from logic.io.extras import require
from tests.rooms import write_rooms
from tests.worlds import of_kind
from training.evaluation.suites.prompts import judge


def test_three_imps_stand_behind_the_player(game):
    edits, player = game.prompt("put three imps behind me"), game.state.player
    imps = of_kind(game.engine, "doomimp")
    assert [edit["spawn"] for edit in edits] == ["doomimp"] * 3 and len(imps) == 3
    for imp in imps:
        assert math.cos(math.atan2(imp.y - player.y, imp.x - player.x) - math.radians(player.angle)) < -0.7


def test_the_red_door_opens_and_no_other(game):
    game.prompt("open the red door")
    for _ in range(40):
        game.skip(Action())
    world = game.engine.editable_world()
    opened = {hue: any(door.is_open for door in find_doors(world, hue)) for hue in ("red", "blue", "yellow")}
    assert opened == {"red": True, "blue": False, "yellow": False}


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("lights out", lambda game: game.state.sectors.columns["light"].max() < 64),
        ("  LOW gravity!", lambda game: game.engine.editable_world().gravity == 0.25),
        ("give me a rocket launcher", lambda game: "rocketlauncher" in game.state.player.weapons),
        ("set my health to forty two", lambda game: game.state.player.health == 42),
        ("fog and low gravity", lambda game: game.state.look == "fog" and game.engine.editable_world().gravity < 1),
        ("green marble walls", lambda game: game.state.decor.materials == (("walls", "green marble"),)),
        ("third person", lambda game: game.camera == "third"),
    ],
)
def test_a_prompt_becomes_state(game, text, holds):
    assert not holds(game)
    game.prompt(text)
    assert holds(game)


def test_a_new_character_keeps_its_size_colour_and_speed_through_a_save(game, tmp_path):
    name = game.prompt("a giant green demon that is slow")[-1]["spawn"]
    game.save(tmp_path / "slot.save")
    with Game.load(tmp_path / "slot.save") as loaded:
        world = loaded.engine.editable_world()
        assert len(of_kind(loaded.engine, name)) == 1 and loaded.state.tints[name] == "green"
        assert loaded.state.scales[name] > 1.2 and world.kind(name).speed < world.kind("demon").speed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("summon a dragon", "dragon"),
        ("give me a shotgun and a sandwich", "is not something"),
        ("is it raining?", "question"),
        ("put a door here", "is not something"),
        ("don't spawn an imp", "cannot have"),
        ("spawn 5000 imps", "from 1 to 50"),
        ("open the green door", "no green doors"),
        ("kill the cyberdemon", "There is no cyberdemon"),
        ("fog " * 500, "at most"),
        ("", "prompt"),
    ],
)
def test_what_cannot_be_done_changes_nothing(game, text, cause):
    before = game.engine.export()
    with pytest.raises(UserError, match=cause):
        game.prompt(text)
    assert game.engine.export() == before


def test_undo_goes_back_a_prompt_at_a_time(game):
    before = game.state.to_json()
    game.prompt("two imps in front of me")
    game.prompt("night")
    game.step(Action(1))
    game.undo()
    assert not game.state.look and len(of_kind(game.engine, "doomimp")) == 2
    game.undo()
    assert game.state.to_json() == before
    with pytest.raises(UserError, match="no prompt to undo"):
        game.undo()


def test_vizdoom_takes_a_look_and_hands_its_world_over_for_the_rest():
    with Game() as game:
        game.prompt("make it foggy")
        for action in game.instruct("open a door"):
            game.skip(action)
        before = game.state
        with pytest.raises(UserError, match="dragon"):
            game.prompt("put three dragons behind me")
        assert game.engine.name == "vizdoom" and game.state is before
        game.prompt("put three imps behind me")
        after = game.state
        assert (after.player.x, after.player.health, after.tic) == (before.player.x, before.player.health, before.tic)
        assert np.array_equal(*(each.sectors.columns["ceiling"] for each in (before, after))) and after.look == "fog"
        was, now = ([a for a in each.actors if a.monster and a.alive] for each in (before, after))
        assert all(any(a.kind == b.kind and math.hypot(a.x - b.x, a.y - b.y) < 12 for b in now) for a in was)
        assert len(now) == len(was) + 3
        assert game.engine.editable_world().movers  # the door shuts again
        game.step(Action()), game.undo(), game.next_map()
        assert (game.engine.name, game.state.look) == ("vizdoom", "fog")


def test_a_world_with_a_mods_own_actors_is_not_handed_over(tmp_path):
    with Game(wad=write_rooms(tmp_path / "a.wad", lumps=[("DECORATE", b"actor Mine : DoomImp 7000 {}")])) as game:
        with pytest.raises(UserError, match="would ignore this in MAP01: DECORATE"):
            game.prompt("give me a shotgun")
        assert game.step(Action()).any() and game.engine.name == "vizdoom"


IMPS = {"varied": "doomimp"}


@pytest.mark.parametrize(
    ("text", "expect"),
    [
        ("replace all imps with cacodemons", [{"true": "alive.doomimp == 0 and alive.cacodemon == 2"}]),
        (
            "a zombie on my left and a demon on my right",
            [{"spawned": "zombieman", "count": 1, "where": "left"}, {"spawned": "demon", "count": 1, "where": "right"}],
        ),
        ("turn the floor into lava", [{"material": "floors", "substance": "lava"}, {"true": "sectors.all.damage > 0"}]),
        ("make the imps twice as fast", [IMPS | {"speed": 2}, {"true": "alive.monsters == 2"}]),
        ("make imps 3x slower", [IMPS | {"speed": 1 / 3}]),
        ("make the walls blood red", [{"material": "walls", "colour": "darkred"}]),
        ("I want infinite ammo", [{"true": "player.endless_ammo"}]),
        ("IDDQD", [{"true": "player.god"}]),
        ("invincible for 10 seconds", [{"true": "player.powers.invulnerability == 350"}]),
        ("kill 2 imps", [{"true": "alive.monsters == 0"}]),
        ('{ set = "player.armor", to = 50 }', [{"true": "player.armor == 50"}]),
        *((text, []) for text in ("a demon with a shotgun", "make the imps shoot", "imps explode on death")),
        *(
            (text, [])
            for text in ("make it dark and give me a flashlight", "give me 7 shotguns", "make my health regenerate")
        ),
    ],
)
def test_a_prompt_is_done_whole_or_not_at_all(game, text, expect):
    game.prompt("two imps in front of me")
    assert judge(game, {"text": text, "expect": expect})[0]


def test_endless_ammo_and_god_mode_hold_in_play_and_covered_lava_is_safe(game):
    game.prompt("infinite ammo and god mode"), game.prompt("the floor is lava")
    for _ in range(70):
        game.skip(Action(attack=True))
    assert (game.state.player.health, game.state.player.ammo["bullets"]) == (100, 50)
    game.prompt("wooden floors")
    assert not any(each.damage for each in game.engine.editable_world().terrain.sectors)


@pytest.mark.parametrize(("caption", "look"), [("a wet and dreary afternoon", "rain"), ("just after sunset", "night")])
def test_a_caption_brings_no_look_that_it_does_not_mean(game, caption, look):
    assert list(game.stream.stylist.strengths(caption)) == [look]


def test_the_console_answers_in_a_sentence_and_keeps_prompts_in_the_rules(arena, tmp_path):
    (rules := tmp_path / "mine.toml").write_text("# Mine.\n[player]\narmor = 5\n")
    with Game(wad=arena.wads.files[1], rules=rules) as game:
        session = Session(game, autosaves=True)
        answer = run_command(session, "prompt", "two giant imps then half gravity")
        assert answer == ["Brought in 2 giant imps, and set gravity to 0.5."]
        assert run_command(session, "prompt", "/keep") == [f"Kept in {rules}"]
        game.prompt("a demon"), game.prompt("kill the demon")
        assert "cannot be kept" in run_command(session, "prompt", "/keep")[0]
    with Game(wad=arena.wads.files[1], rules=rules) as game:
        assert len(of_kind(game.engine, "giant_imp")) == 2 and game.engine.editable_world().gravity == 0.5
    assert rules.read_text().startswith("# Mine.\n[player]\narmor = 5\n")


@pytest.mark.parametrize("name", ["art.PNG", "clip.mp4"])
def test_art_gives_the_walls_and_the_floor_its_colours(game, tmp_path, name):
    picture = np.random.default_rng(0).integers(40, size=(240, 320, 3), dtype=np.uint8)
    picture[:150, :, 2] += 180
    picture[150:, :, 0] += 180
    if name.endswith("mp4"):
        with video_file(tmp_path / name) as film:
            film(picture)
    else:
        Image.fromarray(picture).save(tmp_path / name)
    game.prompt(picture=tmp_path / name)
    game.edit({"set": "look", "to": ""})
    frame, kinds = game.redraw(), game.drawing.gbuffer.pixels["kind"]
    assert [frame[kinds == kind].mean(0).argmax() for kind in (0, 1)] == [2, 0]


def test_a_screenshot_starts_the_history(game):
    game.grounding, red = "history", np.full((480, 640, 3), (160, 0, 0), np.uint8)
    game.start_from(red)
    assert np.abs(game.step(Action())[:208].mean((0, 1)) - (160, 0, 0)).max() < 60


def test_the_end_of_a_clip_or_a_recording_is_the_history(tmp_path):
    with video_file(tmp_path / "clip.mp4") as film:
        for grey in (0, 100, 200):
            film(np.full((240, 320, 3), grey, np.uint8))
    assert [frame.mean() for frame, _ in last_frames(tmp_path / "clip.mp4", 2)] == pytest.approx([100, 200], abs=3)
    assert last_frames(Path(__file__).parents[2] / "stored/format-1.h5", 2)[0][1] == Action(turn=40)


def test_a_file_that_is_no_picture_is_named(game, tmp_path):
    for name in ("a.png", "a.mp4", "a.h5"):
        (tmp_path / name).write_text("words")
        with pytest.raises(UserError, match=name):
            game.prompt(picture=tmp_path / name)


def test_what_is_transparent_becomes_paper():
    assert np.asarray(read_picture(Image.new("RGBA", (4, 4)))).min() == 255


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UserError, match=r'pip install "hybrid-doom\[prompts\]"'):
        require("transformers")


def test_the_suite_fails_a_wrong_count_and_a_change_that_was_not_to_be(game):
    assert judge(game, {"text": "two imps", "expect": [{"spawned": "doomimp", "count": 2}]}) == (True, False)
    assert judge(game, {"text": "two imps", "expect": [{"spawned": "doomimp", "count": 3}]}) == (False, False)
    assert judge(game, {"text": "fog", "expect": []}) == (False, False)
