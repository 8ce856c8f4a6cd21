"""The transformer's positional encoding: for each cell of the latent grid, what the conditions say about that place.

It is fixed arithmetic on the conditions and, at `history`, on the depths that a belief recalls. A row of cells looks up
or down at a known slope, so a ray says which floor, wall or ceiling the cell lands on. That place is looked up in a
learned table by hashing, at several scales, as in Instant NGP (Müller et al. 2022). The table is where `state`
memorises a home map.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from logic.wad.art import Art
from logic.world.camera import CENTRE_X, CENTRE_Y, FOCAL_X, FOCAL_Y, HEIGHT, PIXEL_ASPECT, VIEW_HEIGHT
from renderer.conditions import rays as fan
from renderer.gbuffer.pixels import SHADES, shade_of
from renderer.gbuffer.status_bar import FACE_COLUMNS, StatusBar
from renderer.models.latent.autoencoder import CELL, COLUMNS, ROWS, VIEW_ROWS
from renderer.models.latent.conditions import LAYOUT
from renderer.threads import follow_torch, signed

_SCALES, _FINEST = (48.0, 16.0), 4.0  # map units between the table's entries on a surface
_QUARTERS = ((-2, 2), (2, 2), (-2, -2), (2, -2))  # pixels right of and above a cell's middle
# A group is the sum of four entries. There is one for each scale, each quarter, the actor and the weapon.
GROUPS, CORNERS = len(_SCALES) + len(_QUARTERS) + 2, 4
_PARTS = ((0, 1), (1, 2), (3, 5))  # where each part of the table begins and how long it is, in eighths
FIRST_QUARTER, ACTOR_GROUP, _WEAPON_GROUP = len(_SCALES), GROUPS - 2, GROUPS - 1
_FLOOR, _CEILING, _WALL, _SKY = range(4)  # what a cell can land on; the first numbers are each one's share of the cell
_TILT, _LOG_DEPTH, _NEARNESS, _BRIGHTNESS, _FACING, _IS_HOME, HAS_ACTOR, _ACTOR_NEARNESS, _DEPTH_STEP = range(4, 13)
IS_GIVEN, _IS_NEW = 13, 14  # the state or a belief says what the cell shows; the last frame did not show it
PARALLAX, NUMBERS = 15, 17  # the part of the cell's flow, across and down, that comes from walking
# Without rays, parallax is that of a room whose floor, ceiling and walls are this far from the eye.
_USUAL_FLOOR, _USUAL_CEILING, _USUAL_DEPTH = -41.0, 100.0, 250.0
_SPEED = 6.0  # map units a tic while the key for walking is held, on average, since walls get in the way
_WEAPON_ROW, _WEAPON_COLUMNS = 10, (6, 36)  # the cells that a weapon can reach
_SKY_RADIUS = 160.0  # the sky is looked up as a wall at this distance
_TURN, _RECENT, _STEP, _POSE, _WEAPON, _BAR, _MAP, _RAYS = LAYOUT.starts(
    "turns", "recent_actions", "step", "pose", "weapon_pose", "counters", "map", "rays"
)


class CellInputs(NamedTuple):
    """Each is (batch, ROWS, COLUMNS, ...)."""

    entries: NDArray[np.int32]  # (GROUPS, CORNERS) rows of the table
    weights: NDArray[np.float32]  # (GROUPS, CORNERS)
    numbers: NDArray[np.float32]  # (NUMBERS,)
    flows: NDArray[np.float32]  # (4,): across and down to where this cell should come from; the same a tic ago

    @staticmethod
    def of(
        vectors: NDArray[np.float32],
        depths: NDArray[np.float32],
        homes: Collection[int],
        bar: NDArray[np.int32],
        table_size: int,
    ) -> "CellInputs":
        """`vectors` is (batch, LAYOUT.vector_size), `homes` holds map codes, and `bar` is from `bar_boxes`.

        `depths` is (batch, VIEW_ROWS, COLUMNS), and zero where nothing is recalled.
        """
        shape = len(vectors), ROWS, COLUMNS
        entries, weights = (
            np.zeros((*shape, GROUPS, CORNERS), np.int32),
            np.zeros((*shape, GROUPS, CORNERS), np.float32),
        )
        inputs = CellInputs(entries, weights, *(np.zeros((*shape, size), np.float32) for size in (NUMBERS, 4)))
        follow_torch()
        for vector, recalled, *own in zip(vectors, depths, *inputs, strict=True):
            _fill_view(own[0], own[1], own[2], own[3], vector, recalled, int(vector[_MAP]) in homes, table_size)
            _fill_weapon(CellInputs(*own), vector, table_size)
            _fill_bar(CellInputs(*own), vector, bar, table_size)
        return inputs


def bar_boxes(art: Art) -> NDArray[np.int32]:
    """The top, bottom, left and right pixel of each place on the status bar, and last of the face."""
    bar = StatusBar(art)
    face = 0, HEIGHT - VIEW_HEIGHT, FACE_COLUMNS.start, FACE_COLUMNS.stop
    return np.array([*map(bar.box, bar.cells), face], np.int32)


@njit(cache=True, parallel=True)
def _fill_view(
    entries: NDArray[np.int32],
    weights: NDArray[np.float32],
    numbers: NDArray[np.float32],
    flows: NDArray[np.float32],
    vector: NDArray[np.float32],
    recalled: NDArray[np.float32],
    is_home: bool,
    size: int,
) -> None:
    for column in prange(COLUMNS):
        _fill_column(entries, weights, numbers, flows, signed(column), vector, recalled, is_home, size)


@njit(cache=True, fastmath=True, error_model="numpy")
def _fill_column(
    all_entries: NDArray[np.int32],
    all_weights: NDArray[np.float32],
    all_numbers: NDArray[np.float32],
    all_flows: NDArray[np.float32],
    column: int,
    vector: NDArray[np.float32],
    recalled: NDArray[np.float32],
    is_home: bool,
    size: int,
) -> None:
    has_pose = vector[_POSE : _POSE + 5].any()
    ahead, aside, rise, turn = vector[_STEP : _STEP + 4].astype(np.float64)
    if not (has_pose or recalled[0, column]):
        ahead, aside, rise, turn = _SPEED * vector[_RECENT], _SPEED * vector[_RECENT + 1], 0.0, vector[_TURN]
    ray, slant = vector[_RAYS + column * fan.RAY_SIZE :][: fan.RAY_SIZE], fan.ray_slant(column)
    for row in range(VIEW_ROWS):
        numbers, entries, weights = all_numbers[row, column], all_entries[row, column], all_weights[row, column]
        slope = (CENTRE_Y - (row + 0.5) * CELL) / FOCAL_Y
        depth = min(_USUAL_DEPTH, (_USUAL_FLOOR if slope < 0 else _USUAL_CEILING) / slope)
        if recalled[row, column]:
            depth = float(recalled[row, column])
            _describe_depth(numbers, depth)
        elif ray[fan.DEPTH]:
            _describe_edges(numbers, ray, slope)
            kind, depth, stop, _ = _land(ray, slope)
            _describe_depth(numbers, depth)
            numbers[_BRIGHTNESS] = 3 * _brightness(kind, stop, depth) - 1.5
            numbers[_FACING], numbers[_IS_HOME] = stop[fan.FACING] * (kind == _WALL), is_home and has_pose
            if is_home and has_pose:
                _add_surface(entries, weights, vector, ray, (slant, slope), size)
            depth = _add_actor(numbers, entries[ACTOR_GROUP], weights[ACTOR_GROUP], ray, slope, depth, size)
        sight, flows = (slant, slope, depth), all_flows[row, column]
        _trace_back(flows[2:], numbers, sight, (ahead, aside, 0.0, float(vector[_TURN + 1])))
        _trace_back(flows, numbers, sight, (ahead, aside, rise, turn))


@njit(cache=True, fastmath=True, error_model="numpy")
def _land(ray: NDArray[np.float32], slope: float) -> tuple[int, float, NDArray[np.float32], float]:
    """What a line of sight meets, its depth, its stop, and the height that a wall's picture hangs from."""
    for at in range(0, fan.ACTOR_DEPTH, fan.STOP_SIZE):
        stop, beyond = ray[at:], ray[at + fan.STOP_SIZE :]
        depth, is_last = float(stop[fan.DEPTH]), at + fan.STOP_SIZE == fan.ACTOR_DEPTH
        is_last = is_last or beyond[fan.DEPTH] == stop[fan.DEPTH] and beyond[fan.WALL] == stop[fan.WALL]
        height, is_open = slope * depth, not is_last and stop[fan.SKY] > 0 and beyond[fan.SKY] > 0
        if height < stop[fan.FLOOR] and slope < 0:
            return _FLOOR, max(stop[fan.FLOOR] / slope, 1.0), stop, 0.0
        if height > stop[fan.CEILING] and not is_open:
            if stop[fan.SKY]:
                return _SKY, 4096.0, stop, 0.0
            return _CEILING, min(max(stop[fan.CEILING] / slope, 1.0), depth), stop, 0.0
        if is_last or height < beyond[fan.FLOOR] or (height > beyond[fan.CEILING] and not is_open):
            break
    # A door's picture moves with its lower edge, and a lift's with its upper one.
    base = stop[fan.FLOOR] if is_last else beyond[fan.FLOOR] if height < beyond[fan.FLOOR] else beyond[fan.CEILING]
    return _WALL, depth, stop, float(base)


@njit(cache=True)
def _brightness(kind: int, stop: NDArray[np.float32], depth: float) -> float:
    return 1.0 if kind == _SKY else 1 - shade_of(stop[fan.LIGHT], depth) / SHADES


@njit(cache=True, fastmath=True, error_model="numpy")
def _add_surface(
    entries: NDArray[np.int32],
    weights: NDArray[np.float32],
    vector: NDArray[np.float32],
    ray: NDArray[np.float32],
    sight: tuple[float, float],
    size: int,
) -> None:
    """Looks up the cell's middle at the coarse scales, and each quarter at a scale that suits its distance."""
    surface, u, v, brightness, _ = _place(vector, ray, sight[0], sight[1], 0.0)
    for group, scale in enumerate(_SCALES):
        _look_up(entries[group], weights[group], group, (surface, u / scale, v / scale), 2 * brightness, size)
    for quarter, (right, up) in enumerate(_QUARTERS):
        surface, u, v, brightness, depth = _place(vector, ray, sight[0], sight[1] + up / FOCAL_Y, right / FOCAL_X)
        level, group = max(round(math.log2(depth * CELL / 2 / FOCAL_X / _FINEST)), 0), FIRST_QUARTER + quarter
        scale = _FINEST * 2.0**level
        _look_up(entries[group], weights[group], 2, (16 * surface + level, u / scale, v / scale), 2 * brightness, size)


@njit(cache=True, fastmath=True, error_model="numpy")
def _place(
    vector: NDArray[np.float32], ray: NDArray[np.float32], slant: float, slope: float, aside: float
) -> tuple[int, float, float, float, float]:
    """The surface that a line of sight meets a little `aside` from a ray; where on it; its brightness; its depth."""
    x, y, _, cos, sin = vector[_POSE : _POSE + 5]
    kind, depth, stop, base = _land(ray, slope)
    east, north = cos + (slant + aside) * sin, sin - (slant + aside) * cos
    surface, u, v, brightness = -1 - kind, x + depth * east, y + depth * north, _brightness(kind, stop, depth)
    if kind == _SKY:
        u, v, depth = _SKY_RADIUS * math.atan2(north, east), _SKY_RADIUS * slope, _SKY_RADIUS
    elif kind == _WALL:
        along, across = stop[fan.FACING], math.sqrt(max(1 - stop[fan.FACING] ** 2, 0.02))
        shift = depth * aside / (across * math.hypot(1, slant))  # along the wall, to the right
        surface, u = (
            2 * int(stop[fan.WALL]) + (slope * depth > base),
            stop[fan.ALONG] + shift * (1 - stop[fan.WALL] % 2 * 2),
        )
        v = slope * (depth + shift * (along - across * slant) / math.hypot(1, slant)) - base
    return (int(vector[_MAP]) << 24) + surface, u, v, brightness, depth


@njit(cache=True, fastmath=True, error_model="numpy")
def _describe_depth(numbers: NDArray[np.float32], depth: float) -> None:
    numbers[IS_GIVEN], numbers[_LOG_DEPTH] = 1, math.log(depth / _USUAL_DEPTH)
    numbers[_NEARNESS] = 256 / (64 + depth) - 1


@njit(cache=True, fastmath=True, error_model="numpy")
def _describe_edges(numbers: NDArray[np.float32], ray: NDArray[np.float32], slope: float) -> None:
    """Four lines of sight down the cell say where in it a wall begins or ends."""
    for offset in (-3, -1, 1, 3):
        kind, depth, _, _ = _land(ray, slope + offset / FOCAL_Y)
        numbers[kind] += 0.25
        numbers[_TILT] += offset / 4 * (kind == _WALL)
        numbers[_DEPTH_STEP] += offset / 4 * math.log(depth)


@njit(cache=True, fastmath=True, error_model="numpy")
def _add_actor(
    numbers: NDArray[np.float32],
    entries: NDArray[np.int32],
    weights: NDArray[np.float32],
    ray: NDArray[np.float32],
    slope: float,
    behind: float,
    size: int,
) -> float:
    """Returns the depth of whichever is nearer: the ray's actor, if the cell shows it, or what is `behind`."""
    depth = float(ray[fan.ACTOR_DEPTH])
    height, footprint = slope * depth, depth * CELL / FOCAL_X
    if not (0 < depth < 1.1 * behind and ray[fan.FEET] - footprint / 2 < height < ray[fan.HEAD] + footprint / 2):
        return behind
    numbers[HAS_ACTOR], numbers[_ACTOR_NEARNESS] = 1, 256 / (64 + depth)
    level = max(round(math.log2(footprint)), 2)
    place = 16 * int(ray[fan.SPRITE]) + level, ray[fan.ASIDE] / 2.0**level, (height - ray[fan.FEET]) / 2.0**level
    _look_up(entries, weights, 1, place, 2 - 2 * shade_of(ray[fan.ACTOR_LIGHT], depth) / SHADES, size)
    return depth


@njit(cache=True, fastmath=True, error_model="numpy")
def _trace_back(
    flow: NDArray[np.float32],
    numbers: NDArray[np.float32],
    sight: tuple[float, float, float],
    step: tuple[float, float, float, float],
) -> None:
    """Where the point at the end of a line of `sight` was on the screen before the `step`, in cells from here."""
    (slant, slope, depth), (ahead, aside, rise, turn) = sight, step
    right, away = slant * math.cos(turn) - math.sin(turn), max(slant * math.sin(turn) + math.cos(turn), 0.05)
    moved_away = max(away + ahead / depth, 0.05)
    across, up = (right + aside / depth) / moved_away, (slope + rise / depth) / moved_away
    flow[0], flow[1] = FOCAL_X * (across - slant) / CELL, FOCAL_Y * (slope - up) / CELL
    numbers[_IS_NEW] = FOCAL_X * abs(across) > CENTRE_X or FOCAL_Y * abs(up) > CENTRE_Y
    parallax = FOCAL_X * (across - right / away) / CELL, FOCAL_Y * (slope / away - up) / CELL
    for axis in range(2):
        flow[axis] = min(max(flow[axis], -COLUMNS), COLUMNS)
        numbers[PARALLAX + axis] = min(max(parallax[axis], -3.0), 3.0)


@njit(cache=True, fastmath=True)
def _fill_weapon(out: CellInputs, vector: NDArray[np.float32], size: int) -> None:
    weapon, right, lowered = vector[_WEAPON : _WEAPON + 3]
    for row in range(_WEAPON_ROW, VIEW_ROWS if weapon else 0):
        for column in range(_WEAPON_COLUMNS[0], _WEAPON_COLUMNS[1]):
            place = int(weapon), column - right / CELL, row - lowered * PIXEL_ASPECT / CELL
            _look_up(
                out.entries[row, column, _WEAPON_GROUP], out.weights[row, column, _WEAPON_GROUP], 0, place, 1.0, size
            )


@njit(cache=True)
def _fill_bar(out: CellInputs, vector: NDArray[np.float32], boxes: NDArray[np.int32], size: int) -> None:
    """Each cell of the status bar looks up what the places that it overlaps show."""
    for row in range(VIEW_ROWS, ROWS):
        for column in range(COLUMNS):
            y, x, used = (row - VIEW_ROWS) * CELL, column * CELL, 0
            for box in range(len(boxes)):
                top, bottom, left, right = boxes[box]
                shown = int(vector[_BAR + box])
                if shown and top - CELL < y < bottom and left - CELL < x < right and used < GROUPS * CORNERS:
                    out.numbers[row, column, IS_GIVEN] = 1
                    for half in range(2):  # one entry has fewer numbers than a latent
                        group, corner = used % GROUPS, used // GROUPS
                        out.entries[row, column, group, corner] = _entry(0, -64 * shown - box, x + half, y, size)
                        out.weights[row, column, group, corner] = 1
                        used += 1


@njit(cache=True, fastmath=True)
def _look_up(
    entries: NDArray[np.int32],
    weights: NDArray[np.float32],
    part: int,
    place: tuple[int, float, float],
    weight: float,
    size: int,
) -> None:
    """The four entries around a `place`, which is a surface and two coordinates on it, weighted bilinearly."""
    surface, u, v = place
    across, down = math.floor(u), math.floor(v)
    for corner in range(CORNERS if weight else 0):
        right, below = corner & 1, corner >> 1
        entries[corner] = _entry(part, surface, across + right, down + below, size)
        weights[corner] = weight * (u - across if right else 1 + across - u) * (v - down if below else 1 + down - v)


@njit(cache=True)
def _entry(part: int, surface: int, across: int, down: int, size: int) -> int:
    """The table has a part for each scale, so that the finest one's many collisions spoil no other."""
    mixed = ((surface ^ surface >> 24) & 0xFFFFFFFF) * 0x2545F491 + across * 0x1B873593 + down * 0x4C957F2D
    mixed = ((mixed ^ mixed >> 23) & 0xFFFFFFFF) * 0x2C1B3C6D >> 20
    first, eighths = _PARTS[part]
    return first * (size // 8) + mixed % (eighths * (size // 8))
