"""Keys, mouse and gamepad, as one `Action` a tic."""

import math

import pygame

from hybrid.frontends.window.settings import KEYS, MOUSE, PAD, TRIGGERS, Settings
from logic.world.action import Action
from logic.world.state import Player

_DEGREES_A_COUNT = 0.15  # of mouse movement
_KEY_TURN = {False: 3.5, True: 7.0}  # degrees a tic: walking, running
_STICK_TURN, _DEAD_ZONE, _FULL_TILT = 7.0, 0.15, 32767
_PRESSES = (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.CONTROLLERBUTTONDOWN)
_HELP = (
    "{forward} {left} {back} {right} and mouse: move    {fire}: fire    {use}: use    {run}: run    1-7: weapon\n"
    "{console}: type a prompt    hold {rewind}: rewind    {automap}: map    {camera}: camera    {new_dream}: dream\n"
    "{quick_save}: save    {quick_load}: load    {screenshot}: screenshot    {clip}: clip    {grounding}: grounding\n"
    "{compare}: two levels side by side    {side_by_side}: a frame's stages    {help}: this help    ESC: menu"
)


def help_text(settings: Settings) -> str:
    return _HELP.format(**{name: keys[0].upper() if keys else "(no key)" for name, keys in settings.keys.items()})


class Controls:
    """Tracks which inputs are held. A control, such as "fire", is bound to inputs, such as "mouse left"."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._held: set[str] = set()
        self._tapped: set[str] = set()  # a press shorter than a tic still counts
        self._mouse = 0.0
        self._sticks: dict[int, float] = {}

    def feed(self, event: pygame.Event) -> str:
        """Returns the name of the input that the event presses, if any."""
        if event.type == pygame.MOUSEMOTION:
            self._mouse += event.rel[0]
        elif event.type == pygame.CONTROLLERDEVICEREMOVED:
            self._sticks, self._held = {}, {name for name in self._held if not name.startswith("pad ")}
        elif event.type == pygame.CONTROLLERAXISMOTION:
            tilt = min(abs(event.value) / _FULL_TILT, 1)
            self._sticks[event.axis] = math.copysign(max(tilt - _DEAD_ZONE, 0) / (1 - _DEAD_ZONE), event.value)
        if not (name := _name_of(event)):
            return ""
        if not (event.type in _PRESSES or (event.type == pygame.CONTROLLERAXISMOTION and event.value > _FULL_TILT / 3)):
            self._held.discard(name)
        elif name not in self._held or event.type in _PRESSES:
            self._held.add(name)
            self._tapped.add(name)
            return name
        return ""

    def controls_bound_to(self, name: str) -> list[str]:
        return [control for control, names in self.settings.keys.items() if name in names]

    def holds(self, control: str) -> bool:
        return not self._held.isdisjoint(self.settings.keys[control])

    def release(self) -> None:
        """Forgets all held inputs, so that the click which closes a menu fires no shot."""
        self._held, self._tapped, self._mouse = set(), set(), 0.0

    def action(self, player: Player | None = None) -> Action:
        """With the `player`, the next and the previous weapon can be asked for."""
        tapped, mouse, keys = self._tapped, self._mouse, self.settings.keys
        self._tapped, self._mouse = set(), 0.0

        def pressed(control: str) -> bool:
            return self.holds(control) or not tapped.isdisjoint(keys[control])

        def pushed(more: str, less: str, stick: float) -> float:
            return max(min(pressed(more) - pressed(less) + stick, 1), -1)

        sticks = (pygame.CONTROLLER_AXIS_LEFTX, pygame.CONTROLLER_AXIS_LEFTY, pygame.CONTROLLER_AXIS_RIGHTX)
        across, down, round_ = (self._sticks.get(axis, 0.0) for axis in sticks)
        run = pressed("run") != self.settings.always_run
        turn = (
            pushed("turn_left", "turn_right", 0) * _KEY_TURN[run]
            - mouse * _DEGREES_A_COUNT * self.settings.mouse_sensitivity
        )
        turn -= round_ * abs(round_) * _STICK_TURN * self.settings.stick_sensitivity
        weapon = next((slot for slot in range(1, 8) if pressed(f"weapon_{slot}")), 0)
        if player and (way := bool(tapped & {*keys["next_weapon"]}) - bool(tapped & {*keys["previous_weapon"]})):
            weapon = min(
                ({*map(player.slot_of, player.weapons)} & {*range(1, 8)} or [0]),
                key=lambda slot: (way * (slot - player.weapon) - 1) % 8,
            )
        moves = pushed("forward", "back", -down), pushed("right", "left", across)
        return Action(*moves, (turn + 180) % 360 - 180, pressed("fire"), pressed("use"), run, weapon)


def _name_of(event: pygame.Event) -> str:
    if event.type in (pygame.KEYDOWN, pygame.KEYUP):
        return KEYS.get(event.scancode, "")
    if event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
        return MOUSE.get(event.button, "")
    if event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
        return PAD.get(event.button, "")
    return TRIGGERS.get(event.axis, "") if event.type == pygame.CONTROLLERAXISMOTION else ""
