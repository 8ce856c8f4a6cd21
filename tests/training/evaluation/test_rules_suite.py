"""Each part of `eval rules` passes the default rules, and fails rules that are wrong in the way that it looks for."""

import pytest
from training.evaluation.targets import check_targets

from logic.rules.loader import RulesFile
from tests.worlds import of_kind
from training.evaluation.scores import summarise
from training.evaluation.settings import EvalConfig
from training.evaluation.suites import rules


@pytest.mark.parametrize(
    ("episode", "share", "wrong"),
    [
        ("movement", 1, "world.friction = 0.905"),
        ("counters", 0.05, "floors.damage_every = 33"),
        ("line specials", 0.05, "effects.door.wait = 153"),
        ("Boom's generalised specials", 0.05, "encodings.generalised.crusher.keys.wait = 2"),
        ("Hexen's specials", 0.1, "encodings.arguments.speed.unit = 0.12"),
        ("shots to kill", 0.04, "actors.zombieman.health = 30"),
        ("to the exit", 0.3, "player.speed = 0.9"),
    ],
)
def test_wrong_rules_miss_the_target(episode, share, wrong):
    for text, is_right in (("", True), (wrong, False)):
        scores = rules.run(EvalConfig(share=share, rules=RulesFile("wrong.toml", text)), episode)
        (check,) = check_targets(summarise([scores]))
        assert check["met"] == is_right, check


def test_random_play_notices_a_thing_that_passes_through_walls(native):
    zombie = of_kind(native("MAP01", skill=4), "zombieman")[0].id
    push = f'[[triggers]]\non = "start"\ndo = [{{ set = "actors.{zombie}.vx", to = 900 }}]'
    for text, is_right in ((push, True), ("actors.zombieman.ghost = true\n" + push, False)):
        scores = rules.run(EvalConfig(share=0.03, rules=RulesFile("wrong.toml", text)), "random play")
        assert check_targets(summarise([scores]))[0]["met"] == is_right
