"""Measures of how steady a picture is from one tic to the next."""

import numpy as np
from numpy.typing import NDArray

from logic.world.action import Action
from logic.world.camera import VIEW_HEIGHT
from logic.world.state import WorldState
from renderer.conditions.channels import CARRIED, CHANNELS, TRACKED
from renderer.conditions.history import Frame, History
from renderer.conditions.reprojection import reproject
from renderer.gbuffer.pixels import GBuffer
from renderer.pipeline import Pipeline


def reprojected(
    pipeline: Pipeline, past: History, state: WorldState, gbuffer: GBuffer
) -> tuple[Frame, NDArray[np.bool_]]:
    """The last frame of `past` as it would look in `state`, and the pixels that could be tracked back to it."""
    channels = np.zeros((*past.last.shape[:2], CHANNELS), np.uint8)
    reproject(channels, past, state, gbuffer, pipeline.appearance.relight)
    return channels[..., CARRIED : CARRIED + 3], channels[..., TRACKED] > 0


def warp_errors(
    pipeline: Pipeline, last_state: WorldState, state: WorldState, pairs: dict[str, tuple[Frame, Frame]]
) -> dict[str, float]:
    """For each pair of frames, the absolute difference between the second and the first reprojected.

    It is summed over the tracked pixels of the view, which are the same for every pair.
    """
    last_gbuffer, gbuffer, errors = pipeline.rasterizer.draw(last_state), pipeline.rasterizer.draw(state), {}
    for name, (last, frame) in pairs.items():
        moved, tracked = reprojected(pipeline, History(last, last, last_state, Action(), last_gbuffer), state, gbuffer)
        difference = np.subtract(frame[:VIEW_HEIGHT], moved[:VIEW_HEIGHT], dtype=np.int16)
        errors[name] = float(abs(difference[tracked[:VIEW_HEIGHT]]).sum())
    return errors
