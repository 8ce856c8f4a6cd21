"""The sketches that the transformer trains on. They are taken at the recorded pose, so the recorded frame is right."""

import numpy as np
from numpy.typing import NDArray

from logic.world.hiding import PLACE_FIELDS
from renderer.conditions.rays import map_code
from renderer.models.belief.network import BeliefNetwork
from renderer.models.belief.tracker import Tracker
from renderer.models.latent.conditions import LAYOUT
from renderer.models.latent.recall import BLANK
from training.record.episode import Episode
from training.train.latent_clips import LatentClips

_PLACING_ERRORS = np.array([1.5, 1.5, 1.0, 0.004])  # about those of a pose that was found from a real frame


def place_code(episode: Episode) -> int:
    """The code of its map, or 0 if it does not say where it was played."""
    is_placed = episode.has_some_state and episode.hidden.isdisjoint(PLACE_FIELDS)
    return map_code(episode.state(0).level) if is_placed else 0


class Sketcher:
    def __init__(self, belief: BeliefNetwork | None, clips: LatentClips) -> None:
        self.belief, self._tracker = belief, Tracker(belief) if belief else None
        are_known = [belief is not None and place_code(each) == belief.config.map_code for each in clips.episodes]
        self.covers = np.repeat(are_known, [*map(len, clips.episodes)])  # by tic

    def sketches(
        self,
        vectors: NDArray[np.float32],
        wanted: NDArray[np.bool_],
        follows_real: NDArray[np.bool_],
        random: np.random.Generator,
    ) -> list[NDArray[np.float32]]:
        """One for each vector, which must still have its pose, or none at all without a belief."""
        if not (tracker := self._tracker):
            return []
        x, y, height, cos, sin = vectors[:, LAYOUT["pose"]].T
        poses = np.column_stack([x, y, height, np.arctan2(sin, cos)])
        poses = poses + random.standard_normal(poses.shape) * _PLACING_ERRORS * follows_real[:, None]
        return [tracker.sketch(pose) if is_wanted else BLANK for pose, is_wanted in zip(poses, wanted, strict=True)]
