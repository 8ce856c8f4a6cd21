"""`Pointer`: what the mouse does on the map, in the view and on the timeline."""

import math
from collections.abc import Callable
from functools import partial

import pygame

from hybrid.frontends.editor.event_log import tic_at
from hybrid.frontends.editor.plan import Plan
from hybrid.frontends.editor.selection import (
    THE_PLAYER,
    Selection,
    move,
    nudge,
    place_thing,
    places_of,
    select_things,
    toggled,
)
from hybrid.frontends.editor.theme import Layout
from hybrid.frontends.editor.view import pick_in_view
from hybrid.frontends.editor.workspace import Workspace

Pixel = tuple[int, int]
_MIN_DRAG = 4  # pixels: a click that slips moves nothing
_DEGREES_A_PIXEL = 0.3


class Pointer:
    """Turns the mouse's clicks and drags into selections, edits and seeks."""

    def __init__(
        self, workspace: Workspace, plan: Plan, layout: Layout, pause: Callable[[], None], turn: Callable[[float], None]
    ) -> None:
        """`turn` is given degrees to the left."""
        self._workspace, self._plan, self.layout, self._pause, self._turn_by = workspace, plan, layout, pause, turn
        self.selection = THE_PLAYER
        self.placing: int | None = None  # the type of thing that a click on the map places
        self.position: Pixel = (0, 0)
        self.is_shifted = False
        self.end_drag()

    def end_drag(self) -> None:
        self._drag: Callable[[Pixel], None] | None = None
        self._click: Callable[[], None] | None = None  # if the button comes up where it went down
        self._pressed = self._followed = self.position
        self._is_dragging = False
        self.box: pygame.Rect | None = None  # that is being dragged around things

    def feed(self, event: pygame.Event) -> None:
        if event.type == pygame.MOUSEMOTION:
            self.position = event.pos
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            self.position = event.pos
            self.end_drag()
            self._press(event.button, event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
            self.position = event.pos
            try:
                self.follow()
                if self._click and not self._is_dragging:
                    self._click()
            finally:
                self.end_drag()
        elif event.type == pygame.MOUSEWHEEL and self.layout.plan.collidepoint(self.position):
            self._plan.zoom(event.y, self.position)
        elif event.type == pygame.MOUSEWHEEL and self.layout.view.collidepoint(self.position):
            nudge(self._workspace, self.selection, event.y)

    def follow(self) -> None:
        """Carries a drag on to where the mouse is. Once a frame is enough, however many motions there were."""
        self._is_dragging |= math.dist(self.position, self._pressed) >= _MIN_DRAG
        if self._drag and self._is_dragging and self.position != self._followed:
            try:
                self._drag(self.position)
            finally:
                self._followed = self.position

    def _press(self, button: int, pixel: Pixel) -> None:
        layout = self.layout
        if layout.plan.collidepoint(pixel):
            self._press_on_plan(button, pixel)
        elif layout.view.collidepoint(pixel):
            self._drag, self._click = self._turn, partial(self._pick_in_view, pixel)
        elif layout.scrubber.collidepoint(pixel):
            self._pause()
            self._drag = self._scrub
            self._scrub(pixel)

    def _press_on_plan(self, button: int, pixel: Pixel) -> None:
        self._drag = self._pan
        if button == pygame.BUTTON_RIGHT:
            self._drag = self._aim
            move(self._workspace, THE_PLAYER, *self._plan.snapped(pixel))
        elif button == pygame.BUTTON_LEFT and self.placing is not None:
            self._click = partial(self._place, self.placing, pixel)
        elif button == pygame.BUTTON_LEFT and self.is_shifted:
            self._click = partial(self._toggle, self._plan.pick(pixel))
            self._drag = partial(self._surround, places_of(self._workspace, self.selection))
        elif button == pygame.BUTTON_LEFT:
            picked = self._plan.pick(pixel)
            self._click = partial(setattr, self, "selection", picked or THE_PLAYER)
            if picked and self.selection.others and {*places_of(self._workspace, picked)} & {*self.selection.places}:
                picked = select_things([*places_of(self._workspace, picked), *self.selection.places])
            if picked and picked.what in ("thing", "actor"):
                self.selection, self._drag = picked, partial(self._carry, picked, object())

    def _place(self, type: int, pixel: Pixel) -> None:
        self.selection = place_thing(self._workspace, type, *self._plan.snapped(pixel))

    def _pick_in_view(self, pixel: Pixel) -> None:
        picked = pick_in_view(self._workspace, self.layout.view, pixel)
        if self.is_shifted:
            self._toggle(picked)
        else:
            self.selection = picked or THE_PLAYER

    def _toggle(self, picked: Selection | None) -> None:
        if picked and picked.what in ("thing", "actor"):  # a click that misses loses nothing
            self.selection = toggled(self._workspace, self.selection, picked)

    def _surround(self, earlier: tuple[int, ...], pixel: Pixel) -> None:
        self.box = pygame.Rect(self._pressed, (pixel[0] - self._pressed[0], pixel[1] - self._pressed[1]))
        self.box.normalize()
        self.selection = select_things([*earlier, *self._plan.things_in(self.box)])

    def _carry(self, carried: Selection, gesture: object, pixel: Pixel) -> None:
        if self.selection == carried:  # it may have been deleted on the way
            move(self._workspace, carried, *self._plan.snapped(pixel), gesture)

    def _pan(self, pixel: Pixel) -> None:
        self._plan.pan((pixel[0] - self._followed[0], pixel[1] - self._followed[1]))

    def _aim(self, pixel: Pixel) -> None:
        (x, y), player = self._plan.to_map(pixel), self._workspace.game.state.player
        self._workspace.look_from(angle=math.degrees(math.atan2(y - player.y, x - player.x)))

    def _turn(self, pixel: Pixel) -> None:
        self._turn_by((self._followed[0] - pixel[0]) * _DEGREES_A_PIXEL)

    def _scrub(self, pixel: Pixel) -> None:
        if (tic := tic_at(self._workspace, self.layout.scrubber, pixel[0])) != self._workspace.game.state.tic:
            self._workspace.seek(tic)
