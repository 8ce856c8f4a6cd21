"""The model's frame. The G-buffer that it was drawn from says what is under each pixel."""

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import Rect

from hybrid.frontends.editor.draft import FLAT_FIELDS
from hybrid.frontends.editor.selection import THE_PLAYER, Selection, actors_of, select_actor
from hybrid.frontends.editor.theme import CHOSEN
from hybrid.frontends.editor.workspace import Workspace
from hybrid.frontends.window.panels import surface_of
from logic.wad.mapfile.changes import SIDE_FIELDS, Address
from logic.world.camera import HEIGHT, WIDTH
from renderer.gbuffer.pixels import PixelClass

_SURFACES = (PixelClass.WALL, PixelClass.FLOOR, PixelClass.CEILING)


def pick_in_view(workspace: Workspace, rect: Rect, pixel: tuple[int, int]) -> Selection | None:
    """The weapon and the status bar are the player. The sky is nothing."""
    workspace.draw()
    game, level = workspace.game, workspace.draft.level
    assert game.drawing
    found = game.drawing.gbuffer.pixels[(pixel[1] - rect.y) * HEIGHT // rect.h, (pixel[0] - rect.x) * WIDTH // rect.w]
    kind, surface = int(found["kind"]), int(found["surface"])
    if kind == PixelClass.ACTOR:
        return select_actor(workspace, workspace.world.things[game.state.actors[surface].id])
    if kind == PixelClass.WALL:
        side, part = divmod(surface, len(SIDE_FIELDS))
        line = np.flatnonzero((level.lines["front"] == side) | (level.lines["back"] == side))[0]
        return Selection("line", int(line), Address("sides", side, SIDE_FIELDS[part]))
    if kind in _SURFACES:
        sector, plane = divmod(surface - len(SIDE_FIELDS) * len(level.sides), len(FLAT_FIELDS))
        return Selection("sector", sector, Address("sectors", sector, FLAT_FIELDS[plane]))
    return None if kind == PixelClass.SKY else THE_PLAYER


def draw_view(screen: pygame.Surface, rect: Rect, workspace: Workspace, selection: Selection) -> None:
    """The selection is outlined over a copy: the model's history never has it."""
    drawing = workspace.game.drawing
    assert drawing
    frame = drawing.frame.copy()
    if (mask := _showing(workspace, selection, drawing.gbuffer.pixels)) is not None:
        around = np.pad(mask, 1, "edge")
        inner = around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
        frame[mask & ~inner] = pygame.Color(CHOSEN)[:3]
    screen.blit(pygame.transform.scale(surface_of(frame).convert(screen), rect.size), rect)


def _showing(workspace: Workspace, selection: Selection, pixels: NDArray[np.void]) -> NDArray[np.bool_] | None:
    level, number = workspace.draft.level, selection.number
    if selection.what == "sector":
        first = len(SIDE_FIELDS) * len(level.sides) + len(FLAT_FIELDS) * number
        planes = [FLAT_FIELDS.index(selection.surface.field)] if selection.surface else range(len(FLAT_FIELDS))
        return np.isin(pixels["surface"], [first + plane for plane in planes]) & (pixels["kind"] < PixelClass.SKY)
    if selection.what == "line":
        sides = [level.lines[face][number] for face in ("front", "back")]
        return np.isin(pixels["surface"] // len(SIDE_FIELDS), sides) & (pixels["kind"] == PixelClass.WALL)
    if selection == THE_PLAYER or not (actors := actors_of(workspace, selection)):
        return None
    rows = np.flatnonzero(np.isin(workspace.game.state.actors.columns["id"], [actor.id for actor in actors]))
    return np.isin(pixels["surface"], rows) & (pixels["kind"] == PixelClass.ACTOR)
