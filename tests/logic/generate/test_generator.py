from collections import Counter

import pytest

from logic.check.exits import find_exit
from logic.check.report import report_on, starting_world
from logic.generate.levels import generate_wad
from logic.generate.spec import read_spec
from logic.io.errors import UserError
from logic.wad.level import read_level
from logic.wad.stack import WadStack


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
    ("sentence", "cause"), [("seven keys", "from 0 to 3 keys"), ("9000 rooms", "to 64 rooms"), ("soup", "Nothing in")]
)
def test_what_no_level_can_be_is_refused(sentence, cause):
    with pytest.raises(UserError, match=cause):
        read_spec(sentence)


def test_words_that_mean_nothing_are_named():
    with pytest.warns(UserWarning, match="unicorns"):
        assert read_spec("a maze with unicorns").is_maze
