"""Measures of how steady a picture is from one tic to the next."""

import numpy as np

from logic.world.action import Action
from logic.world.camera import VIEW_HEIGHT
from logic.world.state import WorldState
from renderer.conditions.history import Frame, Past
from renderer.conditions.reprojection import reproject
from renderer.pipeline import Pipeline


def warp_errors(
    pipeline: Pipeline, last_state: WorldState, state: WorldState, pairs: dict[str, tuple[Frame, Frame]]
) -> dict[str, float]:
    """For each pair of frames, the absolute difference between the second and the first reprojected.

    It is summed over the tracked pixels of the view, which are the same for every pair.
    """
    last_gbuffer, gbuffer, errors = pipeline.rasterizer.draw(last_state), pipeline.rasterizer.draw(state), {}
    for name, (last, frame) in pairs.items():
        past = Past(last, last, last_state, Action(), last_gbuffer)
        moved, tracked = reproject(past, state, gbuffer, pipeline.appearance.relight)
        difference = np.subtract(frame[:VIEW_HEIGHT], moved[:VIEW_HEIGHT], dtype=np.int16)
        errors[name] = float(abs(difference[tracked[:VIEW_HEIGHT]]).sum())
    return errors
