"""Finds the weapon's frame, flash and offset from the skyline of its silhouette."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from logic.wad.art import Art
from logic.wad.mod.actors import HIDDEN, Definitions
from logic.world.camera import CENTRE_Y, PIXEL_ASPECT, VIEW_HEIGHT, WEAPON_HORIZON, WIDTH
from logic.world.state import WeaponPose

WEAPON_LABEL = 255
_PHASES = 6  # five texel rows cover six screen rows, so offsets a sixth apart give every picture there can be
_EMPTY = 1000.0  # a skyline's height where there is nothing
_NOT_IN_HAND = re.compile("spawn|held|holdanddestroy|hide.*|lightdone|oldfire|.*flash.*")
_FLASH_LIGHT = {"a_light1": 16, "a_light2": 32}


@dataclass
class WeaponEstimate:
    """Where the weapon's animation should be. It decides between poses that have the same silhouette."""

    kind: str = "pistol"
    step: int = HIDDEN
    tics_left: int = 0
    flash: int = HIDDEN
    flash_tics_left: int = 0


class WeaponTracker:
    """Estimates the weapon's pose each tic, since ViZDoom does not report it."""

    def __init__(self, definitions: Definitions, art: Art) -> None:
        self._definitions, self._art = definitions, art
        self._poses: dict[str, tuple[list[tuple[int, int]], NDArray[np.float64]]] = {}
        self.estimate = WeaponEstimate()

    def restore(self, estimate: WeaponEstimate, pose: WeaponPose) -> None:
        """Another release may have numbered the steps otherwise. The next silhouette then finds them again."""
        sprites = self._definitions.sprites
        shown = ((estimate.step, pose.sprite), (estimate.flash, pose.flash))
        fits = all(
            0 <= step < len(sprites) and sprite in ("", sprites[step].decode("latin-1")) for step, sprite in shown
        )
        self.estimate = estimate if fits else WeaponEstimate(estimate.kind)

    def update(self, silhouettes: NDArray[np.uint8], kinds: Sequence[str], fired: bool) -> WeaponPose:
        """`kinds` are the weapons that may be in hand."""
        estimate, steps = self.estimate, self._definitions.steps
        if estimate.kind not in kinds:
            self.estimate = estimate = WeaponEstimate(kinds[-1] if kinds else "")
        self._predict(fired)
        covered = silhouettes[:VIEW_HEIGHT] == WEAPON_LABEL
        if not kinds or not covered.any():
            return WeaponPose()

        skyline = np.where(covered.any(0), covered.argmax(0), VIEW_HEIGHT)
        fits = []
        for kind in kinds:
            poses, skylines = self._poses_of(kind)
            for (step, flash), (error, x, y) in zip(poses, _fit_skylines(skyline, skylines).tolist(), strict=True):
                surprise = sum(
                    steps[a].sprite != steps[b].sprite for a, b in ((step, estimate.step), (flash, estimate.flash))
                )
                fits.append((error, surprise, kind, step, flash, x, y))
        if not fits:
            return WeaponPose()
        _, _, estimate.kind, step, flash, x, y = min(fits)
        if steps[step].sprite != steps[estimate.step].sprite:
            estimate.step, estimate.tics_left = step, steps[step].tics
        if steps[flash].sprite != steps[estimate.flash].sprite:
            estimate.flash, estimate.flash_tics_left = flash, steps[flash].tics
        light = _FLASH_LIGHT.get(steps[flash].action, 16) if flash != HIDDEN else 0
        return WeaponPose(steps[step].sprite, steps[flash].sprite, x, y, light)

    def _predict(self, fired: bool) -> None:
        estimate, steps = self.estimate, self._definitions.steps
        labels = self._definitions.kind(estimate.kind).labels
        before = estimate.step
        estimate.step, estimate.tics_left = self._advance(estimate.step, estimate.tics_left)
        estimate.flash, estimate.flash_tics_left = self._advance(estimate.flash, estimate.flash_tics_left)
        firing = self._definitions.sequence(labels.get("fire", HIDDEN))
        shots = [step for step in firing if steps[step].action.startswith("a_fire")]
        flashes_first = any(steps[step].action == "a_gunflash" for step in firing)
        if fired and shots:
            estimate.step = estimate.step if estimate.step in shots else shots[0]
            estimate.tics_left = steps[estimate.step].tics
        starts_flash = estimate.step != before and steps[estimate.step].action == "a_gunflash"
        if starts_flash or (fired and shots and not flashes_first):
            # A weapon with two barrels has a flash for each.
            barrel = 0 if flashes_first or not labels.get("flash") else shots.index(estimate.step)
            estimate.flash = min(labels.get("flash", HIDDEN) + barrel, len(steps) - 1)
            estimate.flash_tics_left = steps[estimate.flash].tics

    def _advance(self, step: int, tics_left: int) -> tuple[int, int]:
        if tics_left > 1:
            return step, tics_left - 1
        steps = self._definitions.steps
        step = next((each for each in self._definitions.sequence(steps[step].next) if steps[each].tics), HIDDEN)
        return step, steps[step].tics

    def _poses_of(self, name: str) -> tuple[list[tuple[int, int]], NDArray[np.float64]]:
        """Every frame with every flash, and the skyline of each pair."""
        if name not in self._poses:
            kind, steps = self._definitions.kind(name), self._definitions.steps
            labels = ["ready", "fire", *(each for each in kind.labels if not _NOT_IN_HAND.fullmatch(each))]
            held = {steps[step].sprite: step for step in reversed(self._definitions.visible_steps(kind, labels))}
            flashes = {"": HIDDEN}
            step = kind.labels.get("flash", HIDDEN)
            while step != HIDDEN and step < len(steps) and steps[step].bright:
                flashes.setdefault(steps[step].sprite, step)
                step += 1
            for step in self._definitions.visible_steps(kind, [each for each in kind.labels if "flash" in each]):
                flashes.setdefault(steps[step].sprite, step)
            poses = [(step, flash) for step in held.values() for flash in flashes.values()]
            skylines = [np.minimum(self._skyline(step), self._skyline(flash)) for step, flash in poses]
            self._poses[name] = poses, np.array(skylines).reshape(-1, 3 * WIDTH)
        return self._poses[name]

    def _skyline(self, step: int) -> NDArray[np.float64]:
        """The first opaque canvas row of each column, with a screen's width of margin on both sides."""
        material = self._art.front_view(self._definitions.steps[step].sprite)
        mask, shape = self._art.mask(material), self._art.shapes[material]
        across, down, _ = abs(self._art.scales[material])
        tops = np.append(np.where(mask.any(0), (mask.argmax(0) - shape["top"]) / down, _EMPTY), _EMPTY)
        return tops[np.floor(np.arange(-WIDTH, 2 * WIDTH) * across + shape["left"]).clip(-1, mask.shape[1]).astype(int)]


@njit(cache=True)
def _fit_skylines(seen: NDArray[np.int64], skylines: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each skyline: the pixels that it gets wrong at its best offset, and that offset."""
    fits = np.full((len(skylines), 3), np.inf)
    peak = seen.argmin()
    for index in range(len(skylines)):
        skyline = skylines[index]
        shift = min(max(peak + WIDTH - skyline.argmin(), -WIDTH), WIDTH)
        lowest = math.floor(((seen[peak] + 1 - CENTRE_Y) / PIXEL_ASPECT + WEAPON_HORIZON - skyline.min()) * _PHASES)
        for phase in range(lowest - _PHASES, lowest + 1):
            lowered, error = phase / _PHASES, 0
            for x in range(WIDTH):
                top = math.ceil((skyline[x + WIDTH - shift] + lowered - WEAPON_HORIZON) * PIXEL_ASPECT + CENTRE_Y - 1)
                error += abs(min(max(top, 0), VIEW_HEIGHT) - seen[x])
            if error < fits[index, 0] or (error == fits[index, 0] and phase == 0):
                fits[index, 0], fits[index, 1], fits[index, 2] = error, shift, lowered
    return fits
