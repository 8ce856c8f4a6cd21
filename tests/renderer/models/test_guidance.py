from dataclasses import replace

import numpy as np
import pytest

from hybrid import Action, Game, UserError
from renderer.backends.numba.conditions import build_conditions
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Tic
from renderer.models.blend.conditions import without_actions, without_state
from renderer.models.blend.sampler import Sampler
from renderer.models.guidance import Guidance


@pytest.fixture
def prepare(blend, native):
    """The conditions of a second tic, at any level and with any actions."""
    engine, action = native("MAP01"), Action(forward=1, turn=9)
    stream = blend.open_stream(Grounding.MATERIALS, memory=False)
    blend.draw([stream], [engine.step(action)], [action])
    state = engine.step(action)

    def prepare(level=Grounding.MATERIALS, action=action):
        stream.grounding, stream.history.past = level, replace(stream.history.past, action=action)
        return build_conditions(stream.request(Tic(state, action, blend.rasterizer.draw(state))))

    return prepare


def test_conditions_with_a_part_left_out_are_those_built_without_it(prepare):
    for left, built in (
        (without_state(prepare()), prepare(Grounding.HISTORY)),
        (without_actions(prepare(), marked=False), prepare(action=Action())),
    ):
        assert np.array_equal(left.pixels, built.pixels) and np.array_equal(left.vector, built.vector)


@pytest.mark.parametrize(
    ("part", "given", "without"),
    [
        ("state", {}, {"level": Grounding.HISTORY}),
        ("actions", {"level": Grounding.HISTORY}, {"level": Grounding.HISTORY, "action": Action()}),
    ],
)
def test_guidance_goes_on_along_the_line_from_the_frame_without_a_condition(blend, prepare, part, given, without):
    def draw(conditions, scale=1):
        sampler = Sampler(blend.model.denoiser, guidance={part: scale})
        return sampler.sample([conditions], [np.random.default_rng(0)])[0].astype(int)

    whole, lesser, guided = draw(prepare(**given)), draw(prepare(**without)), draw(prepare(**given), 2)
    unclipped = (np.minimum(whole, lesser) > 0) & (np.maximum(whole, lesser) < 255)
    assert abs(whole - lesser).mean() > 1
    assert abs(guided - (2 * whole - lesser).clip(0, 255))[unclipped].max() <= 2


def test_a_save_keeps_its_guidance(tmp_path):
    with Game(engine="native", guidance="Actions = 2, state=1.2") as game:
        game.save(tmp_path / "slot.save")
    with Game.load(tmp_path / "slot.save") as game:
        assert game.snapshot().settings["guidance"] == {"actions": 2, "state": 1.2}


@pytest.mark.parametrize("given", ["much", "action=2", "state=", -1, float("nan"), None, {"state": 99}])
def test_wrong_guidance_is_refused(given):
    with pytest.raises(UserError, match="guidance must be"):
        Guidance.of(given)
