"""The losses for a rollout at `history` that has left its recording, and so has no right answer.

Regression on the recorded frame would fade it to the mean of all frames. A discriminator, at this size, bent its flow
and left spots. So it is asked to keep what it has, and to have as many edges as real frames do.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from renderer.models.latent.autoencoder import COLOURS, DETAIL_RMS, VIEW_ROWS

_STEADY, _EDGES, _ERROR_FLOOR = 2.0, 40.0, 0.03  # the two losses' weights; the squared error that counts as small
_WEAPON, _STATUS_BAR = np.s_[..., 18:VIEW_ROWS, 17:23], np.s_[..., VIEW_ROWS:, :]  # cells
_AROUND_WEAPON = np.s_[..., 16:VIEW_ROWS, 13:27]  # it stands still too, or each turn would leave a trail of weapons
_ROW_PULL, _WEAPON_PULL, _BAR_PULL = 0.05, 0.3, 0.02  # how far each goes towards the recorded frame in a tic
_WEAPON_WEIGHT = 2.0
_EDGE_BLOCKS = ((1, 1), (2, 2), (4, 4))  # cells, down and across
_UPRIGHT_BLOCKS = ((8, 1), (8, 3))  # for the corners of walls, without which a turn would show nothing


def free_rollout_losses(drawn: Tensor, moved: Tensor, last: Tensor, recorded: Tensor) -> dict[str, Tensor]:
    """Each loss is by frame. `moved` is `last` under the network's flow. All are (batch, channels, ROWS, COLUMNS).

    The weapon and the status bar still follow the recording, since they depend on the actions and not on the place.
    So does each row's mean, which keeps a floor below and a ceiling above.
    """
    drawn, moved = drawn - moved + moved.detach(), moved.detach()  # only real frames teach the flow
    target, weights = moved + _ROW_PULL * (recorded - moved).mean(3, keepdim=True), torch.ones_like(moved)
    for part, pull in ((_AROUND_WEAPON, _ROW_PULL), (_WEAPON, _WEAPON_PULL), (_STATUS_BAR, _BAR_PULL)):
        target[part] = last[part].lerp(recorded[part], pull)
    weights[_AROUND_WEAPON] = _WEAPON_WEIGHT
    errors = ((drawn - target).square() * weights).mean((1, 2, 3))
    scenery = drawn.clone()
    scenery[_AROUND_WEAPON] = recorded[_AROUND_WEAPON]  # edges that were added where nothing moves would pile up
    return {
        "steady": _STEADY * (errors / _ERROR_FLOOR + 1).log(),
        "edges": _EDGES * (_edge_density(scenery) - _edge_density(recorded).mean(0)).square().mean(1),
    }


def _edge_density(latents: Tensor) -> Tensor:
    """How much of each part of the view has detail, and edges at each scale. A few bright spots add little."""
    view, edges = latents[:, :, :VIEW_ROWS], []
    for block in (*_EDGE_BLOCKS, *_UPRIGHT_BLOCKS):
        luma = functional.avg_pool2d(view[:, :1], block)
        edges += [luma.diff(dim=axis) / 3 for axis in ((2, 3) if block in _EDGE_BLOCKS else (3, 3))]
    densities = (((each.square() + 1e-4).sqrt() / DETAIL_RMS).tanh() for each in (view[:, COLOURS:], *edges))
    return torch.cat([functional.adaptive_avg_pool2d(each, (3, 4)).mean(1).flatten(1) for each in densities], 1)
