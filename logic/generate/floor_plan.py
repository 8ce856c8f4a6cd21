"""From the ink of a floor plan to closed rooms. A gap in a wall is a doorway, and one in an outer wall is shut."""

import warnings
from dataclasses import replace
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.spatial.distance import cdist

from logic.generate.blueprint import VOID, Area, Blueprint
from logic.generate.layout import Layout
from logic.generate.spec import MAX_ROOMS, LevelSpec
from logic.generate.themes import Theme
from logic.io.errors import UserError
from logic.wad.surfaces import SKY_FLAT

Mask = NDArray[np.bool_]
Labels = NDArray[np.int32]
_SIDE, _BORDER = 144, 16  # cells: along the drawing's longer side; around it
_MIN_STROKE = 0.08  # of the longest. Shorter ones are lettering, furniture or dust.
_CORES = (11, 7, 4)  # cells from any wall. The first is half of the widest doorway, and the last of the narrowest room.
_PASSAGE = 5  # cells
_OUTSIDE = 1


def find_rooms(ink: Mask) -> Labels:
    """Numbered from 1 in reading order, with rows running north. Every room can be walked to from every other."""
    walls = _walls(ink)
    gaps = ndimage.distance_transform_edt(~walls)
    labels = ndimage.label(gaps > _CORES[0])[0]  # the first is the corner's, and so the outside
    for least in (*_CORES[1:], 0):
        parts = ndimage.label(gaps > least)[0]
        labels = _spread(labels, parts > 0)
        fresh = ndimage.label((parts > 0) & (labels == 0) & bool(least))[0]
        labels = np.where(fresh > 0, fresh + labels.max(), labels)
    inside = ndimage.binary_opening(labels > _OUTSIDE, np.ones((4, 4)))  # no player fits a narrower gap
    rooms = [part for label in np.unique(labels[inside]) if (part := _largest(inside & (labels == label))).sum() >= 40]
    if not 0 < len(rooms) <= MAX_ROOMS:
        raise UserError(
            f"{len(rooms)} rooms were found in it. A plan needs from 1 to {MAX_ROOMS}, with walls all round."
        )
    rooms.sort(key=lambda room: (round(np.argwhere(room)[:, 0].min() / 16), np.argwhere(room)[:, 1].min()))
    cells = np.select(rooms, [*range(1, len(rooms) + 1)]).astype(np.int32)
    return _connect(cells)[::-1].copy()


def lay_out_plan(cells: Labels, spec: LevelSpec, theme: Theme, random: Random) -> Layout:
    """The start is in the first room, and the exit in the one farthest from it."""
    if spec.keys or spec.rooms or spec.size or spec.lifts or spec.secrets or spec.loops or spec.pools:
        warnings.warn(
            "A floor plan's rooms are as they are drawn, and have no doors, keys, lifts, secrets or pools.",
            stacklevel=1,
        )
    blueprint, labels = Blueprint(cells.copy(), slack=1.0), list(range(1, cells.max() + 1))
    for label in labels:
        is_outdoors = random.random() < (theme.style.sky if spec.sky is None else spec.sky)
        flats = random.choice(theme.floors), SKY_FLAT if is_outdoors else random.choice(theme.ceilings)
        area = Area(8 * random.randint(0, 2) * bool(spec.relief), 0, spec.light, random.choice(theme.walls), *flats)
        blueprint.add(replace(area, ceiling=128 + 32 * random.randint(0, 2)), cells == label)
    middles = np.array(ndimage.center_of_mass(cells > 0, cells, labels))
    return Layout(blueprint, [labels[each] for each in np.argsort(np.hypot(*(middles - middles[0]).T))])


def _walls(ink: Mask) -> Mask:
    strokes = ndimage.label(ink, np.ones((3, 3)))[0]
    lengths = np.array([0, *(max(each.stop - each.start for each in box) for box in ndimage.find_objects(strokes))])
    if lengths.max() < max(ink.shape) / 8:
        raise UserError("No lines were found in it. Draw a plan's walls dark on a light ground.")
    drawing = Image.fromarray((lengths >= _MIN_STROKE * lengths.max())[strokes]).convert("L")
    drawing = drawing.crop(drawing.getbbox())
    size = [max(round(side * _SIDE / max(drawing.size)), 1) for side in drawing.size]
    walls = np.pad(np.asarray(drawing.resize((size[0], size[1]), Image.Resampling.BOX)) > 24, _BORDER)
    return ndimage.binary_dilation(walls, np.ones((2, 2)))  # so that two rooms' outlines cannot cross when straightened


def _spread(labels: Labels, within: Mask) -> Labels:
    """Each label grows a cell at a time, so none passes through a wall."""
    while ((grown := np.where(within & (labels == 0), ndimage.grey_dilation(labels, (3, 3)), labels)) != labels).any():
        labels = grown
    return labels


def _largest(mask: Mask) -> Mask:
    parts = ndimage.label(mask)[0]
    return parts == np.bincount(parts.ravel())[1:].argmax() + 1


def _connect(cells: Labels) -> Labels:
    """Where a plan leaves a room shut, a doorway is cut through the thinnest wall."""
    roomy = ndimage.binary_erosion(cells > 0, np.ones((3, 3)))
    parts, count = ndimage.label(roomy)
    inner = [np.argwhere((part := parts == each) & ~ndimage.binary_erosion(part)) for each in range(1, count + 1)]
    apart = np.array([[cdist(one, other).min() for other in inner] for one in inner])
    order, parents = breadth_first_order(minimum_spanning_tree(apart), 0, directed=False)
    for part in order[1:]:
        gaps = cdist(inner[part], inner[parents[part]])
        pairs = np.argwhere(gaps <= gaps.min() + 0.5)
        one, other = pairs[len(pairs) // 2]  # the middle of the wall that they share
        way = np.zeros(cells.shape, bool)
        way[tuple(np.linspace(inner[part][one], inner[parents[part]][other], 2 * _SIDE).round().astype(int).T)] = True
        cells[ndimage.binary_dilation(way, np.ones((_PASSAGE, _PASSAGE))) & (cells == VOID)] = cells[
            tuple(inner[part][one])
        ]
    return cells
