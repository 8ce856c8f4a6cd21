"""`renderer.conditions.reprojection`, for a batch on the device."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from logic.world.camera import CENTRE_X, CENTRE_Y, FOCAL_X, FOCAL_Y, HEIGHT, VIEW_HEIGHT, WIDTH, Camera, to_view
from renderer.conditions.reprojection import NEAREST, PARTS, Motion
from renderer.gbuffer.pixels import PixelClass
from renderer.gbuffer.tensors import GBuffers, by_game, game_numbers

ROWS_BEFORE_ACTORS = 3


def describe_motion(out: NDArray[np.float32], past: Motion, old: Camera, camera: Camera) -> None:
    """Rows of three: the turn; the weapon's shift; the eye as the old view saw it; and each actor's step back."""
    turn, steps = camera.angle - old.angle, past.steps
    out[0, :2], out[1, :2] = (math.cos(turn), math.sin(turn)), (past.weapon_x, past.weapon_y)
    out[2] = *to_view(old, camera.x, camera.y), camera.z - old.z
    out[ROWS_BEFORE_ACTORS:][: len(steps)] = steps @ [[old.sin, old.cos, 0], [-old.cos, old.sin, 0], [0, 0, 1]]


def reproject(last: Tensor, old: GBuffers, now: GBuffers, motion: Tensor, relight: Tensor) -> tuple[Tensor, Tensor]:
    """The last frames at the new poses, and where in the view they show the same point of the same thing."""
    games, is_actor = game_numbers(last), now.kind == PixelClass.ACTOR
    x, y = torch.arange(WIDTH, device=last.device), torch.arange(HEIGHT, device=last.device)[:, None]
    cos, sin, weapon_x, weapon_y = (by_game(motion[:, row, column]) for row in (0, 1) for column in (0, 1))
    steps = motion[games, (now.surface.long() + ROWS_BEFORE_ACTORS) * is_actor] * is_actor[..., None]
    aside, ahead, above = (steps + motion[:, None, None, 2]).unbind(-1)
    flat = ((now.kind == PixelClass.FLOOR) | (now.kind == PixelClass.CEILING)).float()
    centre_x, centre_y = CENTRE_X - flat, CENTRE_Y - 1 + flat / 2
    right, rise = (x - centre_x) * now.depth / FOCAL_X, (centre_y - y) * now.depth / FOCAL_Y
    depth = (ahead + now.depth * cos + right * sin).clamp(min=NEAREST)
    is_weapon = now.kind == PixelClass.WEAPON
    old_x = (x + weapon_x).where(is_weapon, centre_x + FOCAL_X * (aside + right * cos - now.depth * sin) / depth)
    old_y = (y + weapon_y).where(is_weapon, centre_y - FOCAL_Y * (above + rise) / depth)
    old_x, old_y = ((place.clamp(-1, WIDTH) * PARTS + 0.5).floor() / PARTS for place in (old_x, old_y))

    column, row = (old_x + 0.5).floor().long(), (old_y + 0.5).floor().long()
    was = games, row.clamp(0, VIEW_HEIGHT - 1), column.clamp(0, WIDTH - 1)
    same_surface = (old.kind[was] == now.kind) & (old.surface[was] == now.surface)
    is_same = (old.material[was] == now.material).where(now.kind >= PixelClass.ACTOR, same_surface)
    tracked = is_same & (row == was[1]) & (column == was[2]) & (y < VIEW_HEIGHT)
    places = torch.stack([old_x * (2 / (WIDTH - 1)), old_y * (2 / (VIEW_HEIGHT - 1))], -1) - 1
    view = last[:, :VIEW_HEIGHT].permute(0, 3, 1, 2).float()
    moved = functional.grid_sample(view, places, padding_mode="border", align_corners=True).permute(0, 2, 3, 1)
    return (moved * relight[old.shade[was], now.shade][..., None] + 0.5).clamp(max=255).to(torch.uint8), tracked
