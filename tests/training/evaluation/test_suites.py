"""Each suite passes the real renderer, and fails one that is wrong in the way that the suite looks for."""

from dataclasses import replace

import numpy as np
import pytest

from logic.world.state import Actor, Table
from renderer.conditions.grounding import Grounding
from renderer.pipeline import Pipeline
from training.evaluation.baselines import mosaic
from training.evaluation.runner import evaluate
from training.evaluation.settings import DEFAULT, EvalConfig, Setting


class Misinformed(Pipeline):
    def draw(self, streams, states, actions):
        return super().draw(streams, [self.believes(states[0])] * len(states), actions)


class Blurry(Pipeline):
    def draw(self, *arguments):
        return [replace(drawing, frame=mosaic(drawing.frame)) for drawing in super().draw(*arguments)]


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
        by_brightness = self.model.embedding.colours[0].sum(1).argsort().astype(np.uint8)
        self.dreams.tile = lambda seed, material: by_brightness[np.add.outer(np.arange(64), np.arange(64)) * 2]


GEOMETRY = (Setting(Grounding.GEOMETRY), Setting(Grounding.GEOMETRY, memory=True))


@pytest.mark.parametrize(
    ("suite", "wrong", "target", "config"),
    [
        ("quality", Blurry, "closed loop on the worst map", {}),
        ("counters", OneBulletOut, "frames with all right", {}),
        ("revisit", Forgetful, "over geometry", {"settings": GEOMETRY}),
        ("objects", KeepsTheDeadAlive, "right on return", {}),
        ("control", NeverTurns, "nearest its own outcome", {}),
        ("stress", NeverTurns, "spinning", {}),
        ("endurance", Fading, "over a fresh start", {"share": 0.004}),
        ("learning", Blurry, "new textures", {"share": 0.1}),
        ("dreams", Seamed, "across a tile's edge", {"share": 0.3}),
    ],
)
def test_a_suite_fails_a_renderer_that_is_wrong_on_purpose(suite, wrong, target, config):
    for renderer, is_right in ((Pipeline, True), (wrong, False)):
        options = {"settings": (DEFAULT,), "share": 0.01, "renderer": renderer} | config
        report, _ = evaluate(EvalConfig(**options), [suite], ["MAP02"], workers=1)
        (check,) = [check for check in report["targets"] if target in check["what"]]
        assert check["met"] == is_right, check
