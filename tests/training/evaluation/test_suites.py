"""Each suite passes the real renderer, and fails one that is wrong in the way that the suite looks for."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from logic.world.state import Actor, Table
from renderer.conditions.grounding import Grounding
from renderer.pipeline import Pipeline
from training.evaluation.baselines import GREY, WAD_TEXTURES, mosaic
from training.evaluation.runner import evaluate
from training.evaluation.settings import DEFAULT, EvalConfig, Setting
from training.evaluation.suites.quality import CLOSED_LOOP
from training.evaluation.suites.revisit import REAL


class Misinformed(Pipeline):
    def draw(self, streams, states, actions):
        return super().draw(streams, [self.believes(states[0])] * len(states), actions)


class Blurry(Pipeline):
    def draw(self, *arguments):
        return [replace(drawing, frame=mosaic(drawing.frame)) for drawing in super().draw(*arguments)]


class Sparkling(Pipeline):
    random = np.random.default_rng(0)

    def draw(self, *arguments):
        noise = self.random.integers(0, 32, (240, 320, 3), np.uint8)
        return [replace(drawing, frame=drawing.frame ^ noise) for drawing in super().draw(*arguments)]


class OneBulletOut(Misinformed):
    def believes(self, state):
        return replace(state, player=replace(state.player, ammo=state.player.ammo | {"bullets": 51}))


class KeepsTheDeadAlive(Misinformed):
    first = None

    def believes(self, state):
        self.first = self.first or state
        return replace(state, actors=Table(self.first.actors.columns, Actor))


class NeverTurns(Misinformed):
    def believes(self, state):
        return replace(state, player=replace(state.player, angle=0.0))


class Forgetful(Pipeline):
    def draw(self, streams, *rest):
        for stream in streams:
            if stream.memory:
                stream.memory.clear()
        return super().draw(streams, *rest)


class Fading(Pipeline):
    def draw(self, streams, *rest):
        drawings = super().draw(streams, *rest)
        for stream, drawing in zip(streams, drawings, strict=True):
            stream.age = getattr(stream, "age", 0) + 1
            drawing.frame[:] = drawing.frame * 0.995**stream.age
        return drawings


class Seamed(Pipeline):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.dreams.tile = lambda seed, material: np.dstack([2 * np.indices((64, 64), np.uint8).sum(0, np.uint8)] * 3)


GEOMETRY = (Setting(Grounding.GEOMETRY), Setting(Grounding.GEOMETRY, memory=True))


OURS = DEFAULT.name


def means(suite, renderer, **config):
    """Runs a suite, and returns a function that looks up a mean by table, row and measure."""
    options = {"settings": (DEFAULT,), "share": 0.01, "renderer": renderer} | config
    tables = evaluate(EvalConfig(**options), [suite], ["MAP02"], workers=1)[0]["tables"]
    return lambda table, row, measure: tables[table][row][measure]["mean"]


def remembers(mean):
    return mean(REAL, "geometry+memory", "psnr, 120 s") >= mean(REAL, "geometry", "psnr, 120 s") + 2


def keeps_up_when_spinning(mean):
    return mean("stress", OURS, "psnr, spinning") >= mean("stress", WAD_TEXTURES, "psnr, spinning") - 1


def endures(mean):
    return mean("endurance", OURS, "psnr, last minute") >= mean("endurance", OURS, "psnr, fresh start") - 0.5


def is_seamless(mean):
    return mean("dreams", "dreamed", "step across the edge") <= 1.15 * mean(
        "dreams", "dreamed", "step across grid lines"
    )


@pytest.mark.parametrize(
    ("suite", "wrong", "passes", "config"),
    [
        ("counters", OneBulletOut, lambda mean: mean("counters", OURS, "% all right") == 100, {}),
        ("revisit", Forgetful, remembers, {"settings": GEOMETRY}),
        ("objects", KeepsTheDeadAlive, lambda mean: mean("objects", OURS, "% right") >= 99, {}),
        ("control", NeverTurns, lambda mean: mean("control", OURS, "% nearest its own outcome") == 100, {}),
        ("stress", NeverTurns, keeps_up_when_spinning, {}),
        ("endurance", Fading, endures, {"share": 0.004}),
        ("learning", Blurry, lambda mean: mean("learning", "after", "psnr, new textures") >= 28, {"share": 0.1}),
        ("dreams", Seamed, is_seamless, {"share": 0.3}),
    ],
)
def test_a_suite_fails_a_renderer_that_is_wrong_on_purpose(suite, wrong, passes, config):
    assert passes(means(suite, Pipeline, **config))
    assert not passes(means(suite, wrong, **config))


def test_quality_fails_a_blurry_renderer_and_one_that_sparkles():
    right, blurry, sparkling = (partial(means("quality", each), CLOSED_LOOP) for each in (Pipeline, Blurry, Sparkling))
    assert right(OURS, "psnr") >= 30 > blurry(OURS, "psnr") > right(GREY, "psnr")
    assert 0.75 < right(OURS, "shimmer") < 1.25 and sparkling(OURS, "shimmer") > 2
    assert right(OURS, "psnr, standing still") >= 45 and sparkling(OURS, "psnr, standing still") < 30
