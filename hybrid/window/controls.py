"""Keys and mouse, as one `Action` a tic."""

import pygame

from logic.world.action import Action

_DEGREES_A_COUNT = 0.15  # of mouse movement
_KEY_TURN = {False: 3.5, True: 7.0}  # degrees a tic: walking, running
_FIRE_BUTTON = -pygame.BUTTON_LEFT  # negative, to share a set with the keys
_USE_BUTTON = -pygame.BUTTON_RIGHT


class Controls:
    """Movement goes by where a key is, not by its letter, so WASD works on any layout."""

    def __init__(self) -> None:
        self._held: set[int] = set()
        self._tapped: set[int] = set()  # a press shorter than a tic still counts
        self._mouse = 0.0

    def feed(self, event: pygame.Event) -> None:
        if event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN):
            self._held.add(_code(event))
            self._tapped.add(_code(event))
        elif event.type in (pygame.KEYUP, pygame.MOUSEBUTTONUP):
            self._held.discard(_code(event))
        elif event.type == pygame.MOUSEMOTION:
            self._mouse += event.rel[0]

    def action(self) -> Action:
        down, mouse = self._held | self._tapped, self._mouse
        self._tapped, self._mouse = set(), 0.0

        def pressed(*codes: int) -> bool:
            return not down.isdisjoint(codes)

        run = pressed(pygame.KSCAN_LSHIFT, pygame.KSCAN_RSHIFT)
        turn = (pressed(pygame.KSCAN_LEFT) - pressed(pygame.KSCAN_RIGHT)) * _KEY_TURN[run] - mouse * _DEGREES_A_COUNT
        return Action(
            forward=pressed(pygame.KSCAN_W, pygame.KSCAN_UP) - pressed(pygame.KSCAN_S, pygame.KSCAN_DOWN),
            strafe=pressed(pygame.KSCAN_D) - pressed(pygame.KSCAN_A),
            turn=(turn + 180) % 360 - 180,
            attack=pressed(_FIRE_BUTTON, pygame.KSCAN_LCTRL, pygame.KSCAN_RCTRL),
            use=pressed(_USE_BUTTON, pygame.KSCAN_E, pygame.KSCAN_SPACE),
            run=run,
            weapon=next((slot for slot in range(1, 8) if pressed(pygame.KSCAN_1 + slot - 1)), 0),
        )


def _code(event: pygame.Event) -> int:
    return event.scancode if event.type in (pygame.KEYDOWN, pygame.KEYUP) else -event.button
