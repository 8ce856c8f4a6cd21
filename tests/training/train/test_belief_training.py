"""The parts of the `belief` stage. test_world_model.py runs the whole of it."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from renderer.models.belief.field import SIGHTS, RadianceField
from renderer.models.belief.ground import HEIGHT, ROOM, Ground
from renderer.models.belief.marching import FOG, GAIN
from training.train.field_gradients import Rays, field_loss, prune
from training.train.survey import survey

POSES = np.array([[40.0, 100, 60, 0]])


def walled(wall, rise=1.0):
    """Empty up to a wall at this many map units east."""
    field = RadianceField((0, 0, 0), 16, (24, 14, 8), 10)
    east = torch.arange(24.0)[:, None, None].expand(field.shape).flatten()
    field.density.data = (rise * (east - wall / 16) - FOG / GAIN).clamp(-2, 2)
    return field


def rays_of(field, colour):
    sights = SIGHTS[22:30:2, 30:50:4].reshape(-1, 3)
    jitters, colours = np.full(len(sights), 0.5, np.float32), np.full((len(sights), 3), colour, np.float32)
    return Rays(field.eyes(POSES).repeat(len(sights), 0), sights, jitters, colours, 0.0)


def test_a_wall_is_drawn_at_its_depth_and_an_eye_outside_the_field_is_brought_in():
    field = walled(240, rise=3)
    assert field.render(field.grids(), POSES)[0, 26, 40, 3] == pytest.approx(200, abs=8)
    assert np.isfinite(field.render(field.grids(), np.array([[1e9, -1e9, np.nan, 1]]))).all()


@pytest.mark.parametrize("name", ["density", "colour", "middle", "fine"])
def test_the_kernels_gradient_is_the_slope_of_its_loss(name):
    field, random = walled(150), torch.Generator().manual_seed(0)
    field.density.data.clamp_(min=-0.05)  # in fog no sample is skipped, so the loss is smooth
    field.colour.data.normal_(generator=random)
    rays = rays_of(field, 0.9)
    field_loss(field, rays).backward()
    weights = getattr(field, name)
    way = weights.grad / weights.grad.norm()
    losses = []
    for step in (0.01, -0.02):
        weights.data += step * way
        losses.append(field_loss(field, rays).item())
    assert (losses[0] - losses[1]) / 0.02 == pytest.approx(
        weights.grad.norm().item(), rel=0.3 if name == "density" else 0.05
    )


def test_pruning_keeps_what_the_rays_see_and_levels_the_rest():
    field = walled(240)
    field.colour.data.normal_(generator=torch.Generator().manual_seed(0))
    rays = rays_of(field, 0.2)
    before = field_loss(field, rays).item()
    prune(field, [rays])
    assert (
        field_loss(field, rays).item() == pytest.approx(before, abs=0.01) and (field.colour == 0).float().mean() > 0.8
    )


def test_the_survey_fills_the_gaps_between_walks_but_not_across_a_wall():
    field = walled(1000)
    field.density.data.view(field.shape)[15] = 2  # a wall from north to south, at 240
    y = np.arange(20.0, 200, 8)
    poses = np.concatenate(
        [np.column_stack([0 * y + x, y, 0 * y + height, 0 * y]) for x, height in ((120, 50), (200, 50), (280, 70))]
    )
    ground = Ground((0, 0), 4, (96, 56))
    survey(ground, field, SimpleNamespace(poses=poses, starts_shot=np.tile(y == y[0], 3)))
    assert [ground.at(np.array([x, 110]))[ROOM] > 0 for x in (60, 160, 240, 280)] == [False, True, False, True]
    assert [ground.at(np.array([x, 110]))[HEIGHT] for x in (160, 280)] == [50, 70]
