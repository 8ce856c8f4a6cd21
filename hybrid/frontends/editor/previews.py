"""Small pictures of materials and things. Their colours are the model's, learned or dreamed, and never a WAD's."""

import numpy as np
import pygame

from hybrid.frontends.editor.workspace import Workspace
from logic.wad.art import NO_MATERIAL


def material_of_type(workspace: Workspace, number: int) -> int:
    """The sprite that a thing of that type first shows."""
    rules = workspace.world.rules
    kind = next((kind for kind in rules.actors.values() if kind.number == number), rules.body)
    return workspace.art.front_view(kind.frames["idle"][0].sprite)


def preview(workspace: Workspace, material: int, side: int) -> pygame.Surface | None:
    """A small picture of a material, or None if the model has neither learned nor dreamed it."""
    appearance = workspace.game.stream.appearance
    if material == NO_MATERIAL or not appearance.known[material]:
        return None
    colours, mask = appearance.picture(material), workspace.art.mask(material)
    height, width, _ = colours.shape
    alpha = np.where(mask if mask.shape == (height, width) else np.ones((height, width)), 255, 0).astype(np.uint8)
    picture = pygame.image.frombytes(np.dstack([colours, alpha]).tobytes(), (width, height), "RGBA")
    scale = min(side / max(width, height), 2)
    return pygame.transform.smoothscale(picture, (max(round(width * scale), 1), max(round(height * scale), 1)))
