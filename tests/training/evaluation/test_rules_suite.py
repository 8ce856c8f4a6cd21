"""Each part of `eval rules` passes the default rules, and fails rules that are wrong in the way that it looks for."""

import pytest

from logic.rules.loader import RulesFile
from tests.worlds import of_kind
from training.evaluation.rules import compare, drivers
from training.evaluation.scores import summarise
from training.evaluation.settings import EvalConfig
from training.evaluation.suites import rules

TOLERANCES = {"units apart": 2, "tics apart": 1, "% apart": 10, "things that left the map": 0}


def passes(episode, share, text):
    scores = rules.run(EvalConfig(share=share, rules=RulesFile("wrong.toml", text)), episode)
    (table,) = summarise([scores]).values()
    if episode == "to the exit":
        return all(row["exited"]["mean"] for row in table.values())
    measures = TOLERANCES.keys() & next(iter(table.values()))
    return bool(measures) and all(row[each]["mean"] <= TOLERANCES[each] for row in table.values() for each in measures)


@pytest.fixture(autouse=True)
def vizdoom_plays_each_script_once(monkeypatch):
    """Its traces do not depend on our rules."""
    traces, play = {}, compare.play_script

    def play_once(engine, arena, script):
        if not isinstance(engine, drivers.VizdoomDriver):
            return play(engine, arena, script)
        if arena not in traces:
            traces[arena] = play(engine, arena, script)
        return traces[arena]

    monkeypatch.setattr(compare, "play_script", play_once)


@pytest.mark.parametrize(
    ("episode", "share", "wrong"),
    [
        ("movement", 1, "world.friction = 0.905"),
        ("counters", 0.05, "floors.damage_every = 33"),
        ("line specials", 0.05, "effects.door.wait = 153"),
        ("Boom's generalised specials", 0.05, "encodings.generalised.crusher.keys.wait = 2"),
        ("Hexen's specials", 0.1, "encodings.arguments.speed.unit = 0.12"),
        ("UDMF's fields and Boom's forces", 1, "effects.line_teleport.reversed = true"),
        ("shots to kill", 0.04, "actors.zombieman.health = 30"),
        ("to the exit", 0.3, "player.speed = 0.9"),
    ],
)
def test_the_default_rules_pass_and_wrong_rules_fail(episode, share, wrong):
    assert passes(episode, share, "") and not passes(episode, share, wrong)


def test_random_play_notices_a_thing_that_passes_through_walls(native):
    zombie = of_kind(native("MAP01", skill=4), "zombieman")[0].id
    push = f'[[triggers]]\non = "start"\ndo = [{{ set = "actors.{zombie}.vx", to = 900 }}]'
    assert passes("random play", 0.03, push)
    assert not passes("random play", 0.03, "actors.zombieman.ghost = true\n" + push)
