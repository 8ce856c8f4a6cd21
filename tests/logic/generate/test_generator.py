from collections import Counter

import pytest

from logic.check.ammo import weigh_ammo
from logic.check.exits import find_exit
from logic.check.report import report_on, starting_world
from logic.generate.levels import generate_wad
from logic.generate.sentence import read_spec
from logic.io.errors import UserError
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from training.evaluation.suites.level_sentences import HOLDS, MISSED, NAMED, judge


@pytest.fixture
def world_of(art, tmp_path):
    def world_of(sentence, seed=0):
        (tmp_path / "made.wad").write_bytes(generate_wad(sentence, seed))
        return starting_world(art, read_level(WadStack(tmp_path / "made.wad"), None))

    return world_of


@pytest.mark.parametrize("sentence", ["a small dark maze with two keys", "a tiny castle with a key and steep stairs"])
def test_a_level_can_be_finished_and_has_no_faults(world_of, sentence):
    world = world_of(sentence, 5)
    report = report_on(world, find_exit(world))
    assert report.exit == "reachable" and not report.has_faults


def test_a_level_has_what_its_sentence_asks_for(world_of):
    world = world_of("A foggy temple, with a red key and 4 imps")
    kinds = Counter(each.kind.name for each in world.things.values() if each.kind.monster or "red" in each.kind.name)
    assert kinds.pop("doomimp") == 4 and list(kinds) in (["redcard"], ["redskull"])
    assert world.decor.look == "fog" and "MARBLE1" in {name for names in world.level.walls for name in names}


def test_the_seed_fixes_a_level():
    assert generate_wad("tiny", 1) == generate_wad("Tiny.", 1) != generate_wad("tiny", 2)


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [
        ("seven keys", "from 0 to 3 keys"),
        ("9000 rooms", "to 64 rooms"),
        ("no doors and a red key", "no keys"),
    ],
)
def test_what_no_level_can_be_is_refused(sentence, cause):
    with pytest.raises(UserError, match=cause):
        read_spec(sentence)


def test_a_sentence_of_unknown_words_gives_a_level_and_names_them():
    with pytest.warns(UserWarning, match="pirate, ship"):
        assert generate_wad("a pirate ship") == generate_wad("")


def test_a_door_of_a_colour_brings_its_key():
    assert read_spec("a base with a yellow door").key_colours == ("yellow",)


def test_words_that_mean_nothing_are_named():
    with pytest.warns(UserWarning, match="unicorns"):
        assert read_spec("a maze with unicorns").is_maze


@pytest.mark.parametrize(
    ("sentence", "expect"),
    [
        (
            "a huge outdoor hell arena with a cyberdemon boss at the end",
            [
                "huge_room, rooms <= 5",
                "outdoor",
                "hell",
                "cyberdemon_at_end == 1",
                "rocketlauncher == 1, healing >= 200",
            ],
        ),
        ("a small base with no doors, lifts or secrets", ["doors+keys+lifts+secrets == 0", "small"]),
        ("a small cave with 3 secrets, a lift and lava", ["secrets == 3", "lifts == 1", "lava >= 1", "cave"]),
        (
            "a linear flat castle of 5 rooms, shotgun only, scarce ammo",
            ["linear", "flat", "weapons == 1", "scarce_ammo"],
        ),
        ("a small temple with a hidden BFG and no health", ["bfg9000_in_secret == 1", "healing == 0"]),
        ("a mansion", ["loops >= 1", "secrets >= 2", "lifts >= 1", "keys >= 1", "height_range >= 160"]),
    ],
)
def test_the_wad_has_what_is_stated(art, sentence, expect):
    verdicts, passes = judge({"text": sentence, "expect": {test: test for test in expect}}, 1, art)
    assert verdicts == dict.fromkeys(expect, HOLDS) and passes


def test_a_property_that_is_absent_and_not_named_is_missed(art):
    case = {"text": "a tiny base with unicorns", "expect": {"unicorns": "", "base": "cave", "tiny": "tiny"}}
    assert judge(case, 0, art)[0] == {"unicorns": NAMED, "base": MISSED, "tiny": HOLDS}


def test_harder_skills_have_more_monsters_and_enough_ammo(art, tmp_path):
    (tmp_path / "made.wad").write_bytes(generate_wad("a small base with a baron and lots of monsters"))
    worlds = [starting_world(art, read_level(WadStack(tmp_path / "made.wad"), None), skill) for skill in (2, 3, 4)]
    easy, medium, hard = balances = [weigh_ammo(world, ()) for world in worlds]
    assert easy.monsters < medium.monsters < hard.monsters
    assert all(each.damage > 2 * each.health for each in balances)
    assert [sum(each.kind.name == "baronofhell" for each in world.things.values()) for world in worlds] == [1, 1, 1]


@pytest.mark.parametrize(
    ("sentence", "named"),
    [("a bright base with a dark end", "dark"), ("a maze, not huge", "not, huge"), ("a base with no ammo", "no, ammo")],
)
def test_a_known_word_that_is_not_granted_is_named(sentence, named):
    with pytest.warns(UserWarning, match=named):
        read_spec(sentence)
