"""Recorded play on one map as the belief learns from it: shrunk frames, keys, poses and the weapon."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from logic.world.camera import VIEW_HEIGHT
from renderer.conditions.vector_fields import action_vector, is_plain
from renderer.models.belief.dynamics import Inputs, keys_of, turned
from renderer.models.belief.field import SKETCH_COLUMNS, SKETCH_ROWS, shrink
from renderer.models.belief.ground import Ground
from renderer.models.latent.conditions import sprite_code
from training.record.episode import Episode
from training.train.scratch import scratch_array

_FRAME_EVERY = 2  # tics; the frames between show nothing new
_BARS = 300  # status bars that show which of its parts never change


class Walks:
    """Tics are numbered through all the episodes. Nothing here is of the map, the rays or the actors."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        poses, weapons, actions, are_plain = [], [], [], []
        for episode in episodes:
            states = map(episode.state, range(len(episode)))  # slower, but they hide what is to be hidden
            for index, player in enumerate([each.player for each in states] if episode.hidden else episode.players()):
                poses.append([player.x, player.y, player.eye_z, np.radians(player.angle)])
                weapons.append([sprite_code(player.pose), player.pose.x, player.pose.y])
                actions.append(action_vector(episode.action(index)))
                are_plain.append(is_plain(player) and not player.pose.light)
        self.poses, self.keys = np.array(poses), keys_of(np.array(actions, np.float32))
        self.sprite_codes, self.sprites = np.unique(np.array(weapons)[:, 0].astype(int), return_inverse=True)
        self.offsets = np.array(weapons, np.float32)[:, 1:]
        self.starts_shot = np.concatenate([np.r_[True, each.cuts[1:]] for each in episodes])
        # The step that led to each tic, as it is seen from there.
        east, north, up = np.diff(self.poses[:, :3], axis=0, prepend=self.poses[:1, :3]).T
        self.steps = turned(np.column_stack([east, -north, up]), self.poses[:, 3]) * ~self.starts_shot[:, None]

        self.frame_tics = np.arange(0, len(poses), _FRAME_EVERY)
        self.frames = scratch_array((len(self.frame_tics), SKETCH_ROWS, SKETCH_COLUMNS, 3), np.uint8)
        places = [(episode, index) for episode in episodes for index in range(len(episode))]
        for row, (episode, index) in enumerate(places[::_FRAME_EVERY]):
            self.frames[row] = shrink(episode.frame(index)[:VIEW_HEIGHT])
        plain = np.flatnonzero(np.array(are_plain)[self.frame_tics])
        self.plain_frames = plain if len(plain) else np.arange(len(self.frames))  # a flash would be learned as paint
        some = self.frame_tics[self.plain_frames[:: 1 + len(self.plain_frames) // _BARS]]
        self.bars = np.stack(
            [shrink(episode.frame(index)[VIEW_HEIGHT:]) for episode, index in (places[each] for each in some)]
        )

    def runs(self, firsts: NDArray[np.int64], length: int) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The tics that follow each of `firsts`, and which of those are still of its shot."""
        tics = firsts[:, None] + 1 + np.arange(length)
        is_inside, tics = tics < len(self.poses), tics.clip(max=len(self.poses) - 1)
        return tics, np.logical_and.accumulate(is_inside & ~self.starts_shot[tics], 1)

    def inputs(self, tics: NDArray[np.int64], ground: Ground) -> Inputs:
        """What the dynamics are given for runs of tics."""
        before = self.poses[tics - 1]
        turns = (self.poses[tics, 3] - before[..., 3] + np.pi) % (2 * np.pi) - np.pi
        before[..., 3] += turns
        around = (each(before.reshape(-1, 4)).reshape(*tics.shape, -1) for each in (ground.probes, ground.places_of))
        numbers = (
            self.keys[tics],
            turns[..., None],
            *around,
            self.offsets[tics - 1],
            turned(self.steps[tics - 1], turns),
        )
        return Inputs._make(
            [*(torch.from_numpy(each).float() for each in numbers), torch.from_numpy(self.sprites[tics - 1])]
        )
