"""The drift study's measures, on pictures whose right answers are known."""

from dataclasses import replace

import numpy as np

from logic.world.action import Action
from renderer.conditions.grounding import Grounding
from training.evaluation.baselines import FROZEN
from training.evaluation.record_walks import walk_file
from training.evaluation.returns import Returns
from training.evaluation.rollout import Rollout
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig, Setting
from training.evaluation.suites import drift
from training.evaluation.suites.counters import CounterScorer


def test_a_return_counts_for_its_absence_and_only_the_right_place_is_right(native):
    """The player goes to and fro along a corridor, 35 s each way, whose picture is a grey that grows with x."""
    start, returns = native().state, Returns()
    for x in [*range(0, 4900, 4), *range(4900, 0, -4)]:
        truth, state = np.full((240, 320, 3), x // 20, np.uint8), replace(start, player=replace(start.player, x=x))
        returns.add_tic(state, truth, {"true": truth, "lost": 255 - truth})
    verdicts = returns.verdicts()
    assert {seconds for _, seconds, _ in verdicts} == {3, 30}
    assert all(is_right for row, _, is_right in verdicts if row == "true")
    assert np.mean([is_right for row, _, is_right in verdicts if row == "lost"]) < 0.2


def test_a_place_that_was_seen_facing_another_way_is_no_return(native):
    start, returns, frame = native().state, Returns(), np.zeros((240, 320, 3), np.uint8)
    for angle, xs in ((0.0, range(0, 4900, 4)), (180.0, range(4900, 0, -4))):
        for x in xs:
            returns.add_tic(replace(start, player=replace(start.player, x=x, angle=angle)), frame, {"ours": frame})
    assert not returns.verdicts()


def test_a_turn_to_the_left_moves_the_picture_to_the_right(start):
    engine = start()
    before = engine.reference_frame()
    for _ in range(4):
        engine.step(Action(turn=3.5))
    after = engine.reference_frame()
    assert drift.has_turned(before, after, 14)
    assert not drift.has_turned(before, after, -14) and not drift.has_turned(before, before, 14)


def test_a_walk_scores_state_above_a_frozen_frame_and_above_itself_without_the_map():
    samples = drift.run(EvalConfig(device="cpu", settings=(Setting(Grounding.STATE),), share=0.08), "walk 1").samples
    means = {key: np.mean(values) for key, values in samples.items()}
    assert means[f"{drift.MINUTE}|state|psnr"] > means[f"{drift.MINUTE}|{FROZEN}|psnr"] + 2
    assert means[f"{drift.HIDING}|state|psnr"] > means[f"{drift.HIDING}|state without the map|psnr"] + 1
    assert means[f"{drift.HIDING}|state|% all right"] > means[f"{drift.HIDING}|state without the counters|% all right"]
    assert not [name for name in means if name.startswith(f"{drift.COUNTERS}|state without")]
    assert means[f"{drift.FORCED}|{drift.AUTOENCODER}|psnr"] > 24


def test_history_stands_beside_its_sketch_and_beside_itself_without_a_belief():
    samples = drift.run(EvalConfig(device="cpu", settings=(Setting(Grounding.HISTORY),), share=0.02), "walk 1").samples
    own, sketch, without = (
        np.mean(samples[f"{drift.MINUTE}|{row}|psnr"]) for row in ("history", drift.SKETCH, drift.NO_BELIEF)
    )
    assert min(own, sketch) > without


def test_a_count_of_shells_that_lasts_one_tic_is_right_though_no_real_bar_shows_it():
    config, scores = EvalConfig(device="cpu", settings=(Setting(Grounding.MATERIALS, repair=True),)), Scores("")
    with Rollout(config, "MAP01", actions=walk_file(3)) as rollout:
        scorer = CounterScorer(config, rollout, scores)
        for action, commands in rollout.script(1683):  # at tic 1680 it takes four shells, and at the next fires one
            if rollout.state.tic < 1677:
                rollout.skip(action, commands)
            else:
                scorer.score_tic(action, rollout.step(action, commands))
    right, by_bars = (
        scores.samples[f"counters|materials+repair|% {name}"] for name in ("all right", "by the bars alone")
    )
    assert min(right) == 100 and min(by_bars) == 0
