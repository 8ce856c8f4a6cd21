"""Which pixels are under coloured light or fog, or belong to something that is recoloured or see-through."""

from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.wad.level import Level
from logic.world.state import Style, WorldState
from renderer.gbuffer.pixels import PLAIN, GBuffer, PixelClass, Tint, Tints
from renderer.gbuffer.scene import Scene


def find_tints(gbuffer: GBuffer, state: WorldState, scene: Scene) -> Tints | None:
    """None if every pixel is plain, as in all of Doom's own maps."""
    of_rooms, listed, sector_of, see_through = _of_level(state.level)
    guises = {
        kind.encode("latin-1"): each
        for kind, each in state.guises.items()
        if each.translation or each.alpha is not None
    }
    if len(listed) == 1 and not (guises or len(see_through)):
        return None
    numbers, of_rooms, actors = (
        {tint: number for number, tint in enumerate(listed)},
        of_rooms[scene.sectors["source"]],
        state.actors.columns,
    )
    of_surfaces, of_actors = of_rooms[sector_of], of_rooms[actors["sector"]]
    for side in see_through.tolist():
        tint = listed[of_surfaces[3 * side + 2]]._replace(alpha=float(scene.sides["alpha"][side]))
        of_surfaces[3 * side + 2] = numbers.setdefault(tint, len(numbers))
    for row in np.flatnonzero(np.isin(actors["kind"], list(guises))).tolist() if guises else ():
        guise = guises[actors["kind"][row]]
        tint = listed[of_actors[row]]._replace(translation=guise.translation, alpha=guise.alpha)
        of_actors[row] = numbers.setdefault(tint, len(numbers))
    places, renumbered = np.zeros((2, *gbuffer.pixels.shape), np.int32), np.zeros(len(numbers), np.int32)
    _mark(places, renumbered, gbuffer.pixels, gbuffer.behind, of_surfaces, of_actors, of_rooms[state.player.sector])
    shown = sorted((place, tint) for tint, place in zip(numbers, renumbered.tolist(), strict=True) if place)
    return Tints((PLAIN, *(tint for _, tint in shown)), *places) if shown else None


@lru_cache(8)
def _of_level(level: Level) -> tuple[NDArray[np.int32], list[Tint], NDArray[np.int32], NDArray[np.int64]]:
    """Each sector's number in a list of tints; that list; each surface's sector; and the sides that are see-through."""
    numbers, rooms = {PLAIN: 0}, level.surfaces.rooms[["colour", "fade", "desaturation"]].tolist()
    of_rooms = np.array([numbers.setdefault(Tint(*room), len(numbers)) for room in rooms], np.int32)
    sector_of = np.concatenate([level.sides["sector"].repeat(3), np.arange(len(rooms), dtype=np.int32).repeat(2)])
    open_lines = level.lines[level.lines["back"] >= 0]
    sides = np.union1d(open_lines["front"], open_lines["back"])
    return of_rooms, list(numbers), sector_of, sides[level.sides["alpha"][sides] < 1]


@njit(cache=True)
def _mark(
    places: NDArray[np.int32],
    renumbered: NDArray[np.int32],
    pixels: NDArray[np.void],
    behind: NDArray[np.void],
    of_surfaces: NDArray[np.int32],
    of_actors: NDArray[np.int32],
    of_weapon: int,
) -> None:
    """It numbers the tints anew as it meets them, so that only those in view need a table of colours."""
    count = 0
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            for layer in range(1 + (pixels[y, x]["style"] != Style.SOLID)):
                pixel = behind[y, x] if layer else pixels[y, x]
                kind, surface = pixel["kind"], pixel["surface"]
                tint = of_weapon if kind == PixelClass.WEAPON else 0
                tint = of_surfaces[surface] if kind < PixelClass.SKY else tint
                tint = of_actors[surface] if kind == PixelClass.ACTOR else tint
                if tint and not renumbered[tint]:
                    renumbered[tint] = count = count + 1
                places[layer, y, x] = renumbered[tint]
