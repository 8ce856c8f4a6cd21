"""The title and pause menu, and those that it leads to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pygame

from hybrid.frontends.window.controls import Controls
from hybrid.frontends.window.menu import BACK, Item, Menu
from hybrid.frontends.window.screen import Screen
from hybrid.frontends.window.settings import Settings, settings_path
from hybrid.game.saves import SaveSummary
from hybrid.session.session import Session
from hybrid.session.slots import AUTOSAVES, BROWSER, NUMBERED, QUICK, all_saves
from logic.engines.engine import NATIVE, VIZDOOM

_SKILLS = ("very easy", "easy", "normal", "hard", "nightmare")
_ENGINES = {VIZDOOM: "ViZDoom: runs mods' scripts", NATIVE: "native: can be edited"}
_SLOT_DIVIDER = 0.26  # a slot's name is short, and what it holds is long
_SWITCHES = ("always_run", "crosshair")
_DIALS = {
    "mouse_sensitivity": (0.1, 10),
    "stick_sensitivity": (0.1, 10),
    "sound_volume": (0, 1),
    "music_volume": (0, 1),
    "brightness": (0.5, 2),
}


@dataclass(frozen=True)
class MenuActions:
    """What the menus can ask the window to do."""

    resume: Callable[[], None]
    quit: Callable[[], None]
    save: Callable[[str], None]
    load: Callable[[Path], None]
    change_settings: Callable[[Callable[[Settings], Settings]], None]
    ask: Callable[[str, str], None]  # for a command, with its text


class Menus:
    """The stack of open menus. The last one is drawn, and takes the input."""

    def __init__(self, session: Session, controls: Controls, actions: MenuActions) -> None:
        self._session, self._controls, self._actions = session, controls, actions
        self._stack: list[Menu] = []
        self._rebinding = ""  # the control that the next input will be bound to

    @property
    def is_open(self) -> bool:
        return bool(self._stack)

    def open(self, is_title: bool) -> None:
        if not self._stack:
            self._stack.append(self._main(is_title))

    def close(self) -> None:
        self._stack.clear()

    def draw(self, screen: Screen) -> None:
        self._stack[-1].draw(screen)

    def feed(self, event: pygame.Event, name: str) -> None:
        """`name` is the input that the event presses, if any."""
        if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN) and not self._rebinding:
            self._stack[-1].point(event.pos, event.type == pygame.MOUSEBUTTONDOWN)
        if self._rebinding and name:
            control, self._rebinding = self._rebinding, ""
            if name not in ("escape", "pad start"):
                self._actions.change_settings(lambda settings: settings.binding(control, name))
        elif name in BACK or "pause" in self._controls.controls_bound_to(name):
            self._stack.pop()
            if not self._stack:
                self._actions.resume()
        elif "fullscreen" in self._controls.controls_bound_to(name):
            self.toggle_fullscreen()
        elif name:
            self._stack[-1].press(name)

    def toggle_fullscreen(self) -> None:
        wanted = not self._controls.settings.fullscreen
        self._actions.change_settings(lambda settings: settings.changing(fullscreen=wanted))

    def _main(self, is_title: bool) -> Menu:
        def opening(name: str, menu: Callable[[], Menu]) -> Item:
            return Item(name, lambda: self._stack.append(menu()))

        def watch() -> None:
            self._actions.ask("compare", "state")
            self._actions.resume()

        latest = all_saves(AUTOSAVES[0])[:1] if is_title else []
        can_compare = is_title and {"history", "state"} <= {*self._session.game.stream.levels}

        def items() -> list[Item]:
            return [
                Item("Play" if is_title else "Resume", self._actions.resume),
                *(Item(f"Continue: {save}", partial(self._actions.load, save.path)) for save in latest),
                opening("New game", self._new_game),
                *([] if is_title else [opening("Save", self._saving)]),
                *(opening("Load", self._loading), opening("Options", self._options), opening("Keys", self._keys)),
                *([Item("Watch one model drift and another hold", watch)] * can_compare),
                Item("Quit", self._actions.quit),
            ]

        return Menu("HYBRID DOOM" if is_title else "Paused", items, "Every frame is drawn by a diffusion model")

    def _new_game(self) -> Menu:
        game = self._session.game
        chosen = {
            "Map": game.state.map,
            "Skill": _SKILLS[game.engine.skill - 1],
            "Dream": "off" if game.dream is None else "on",
            "Engine": _ENGINES[game.engine.name],
        }
        choices: dict[str, Sequence[str]] = {"Map": game.wads.map_names, "Skill": _SKILLS, "Dream": ("off", "on")}
        if not game.files.rules:  # a designer's own rules would be lost under ViZDoom
            choices["Engine"] = list(_ENGINES.values())

        def turn(name: str, way: int) -> None:
            chosen[name] = choices[name][(choices[name].index(chosen[name]) + way) % len(choices[name])]

        def start() -> None:
            engine = next(name for name, label in _ENGINES.items() if label == chosen["Engine"])
            dream, game.dream = game.dream, None  # or the old map would be dreamed for nothing
            self._session.restart(chosen["Map"], _SKILLS.index(chosen["Skill"]) + 1, engine)
            if chosen["Dream"] == "on":
                self._actions.ask("dream", "new" if dream is None else str(dream))
            self._actions.resume()

        def items() -> list[Item]:
            return [Item("Start", start), *(Item(name, None, chosen[name], partial(turn, name)) for name in choices)]

        return Menu("New game", items, "In a dream, a second diffusion model invents the walls and floors")

    def _saving(self) -> Menu:
        slots = self._session.slots
        items = [_slot(name, slots.summary(name), partial(self._actions.save, name)) for name in NUMBERED]
        return Menu("Save", lambda: items, divider=_SLOT_DIVIDER)

    def _loading(self) -> Menu:
        slots = self._session.slots
        names = [AUTOSAVES[0], QUICK, *NUMBERED, *filter(slots.summary, AUTOSAVES[1:])]
        items = [_slot(name, slots.summary(name), partial(self._actions.load, slots.path(name))) for name in names]
        others = [
            _slot(save.path.stem, save, partial(self._actions.load, save.path))
            for save in all_saves()
            if save.path.parent != slots.folder or save.path.stem not in names
        ]
        if others:
            menu = Menu("Other games", lambda: others, "Each opens with its own WADs and rules", _SLOT_DIVIDER)
            items.append(Item("Other games", partial(self._stack.append, menu), f"{len(others)} saved"))
        return Menu("Load", lambda: items, divider=_SLOT_DIVIDER)

    def _options(self) -> Menu:
        def turn(name: str, way: int) -> None:
            value, (least, most) = getattr(self._controls.settings, name), _DIALS[name]
            wanted = round(min(max(value + 0.1 * way, least), most), 2)
            self._actions.change_settings(lambda settings: settings.changing(**{name: wanted}))

        def switch(name: str, _: int) -> None:
            wanted = not getattr(self._controls.settings, name)
            self._actions.change_settings(lambda settings: settings.changing(**{name: wanted}))

        def items() -> list[Item]:
            settings = self._controls.settings
            return [
                Item("Fullscreen", None, "on" if settings.fullscreen else "off", lambda _: self.toggle_fullscreen()),
                *(Item(_spelled(name), None, f"{getattr(settings, name):.1f}", partial(turn, name)) for name in _DIALS),
                *(
                    Item(_spelled(name), None, ("off", "on")[getattr(settings, name)], partial(switch, name))
                    for name in _SWITCHES
                ),
            ]

        return Menu("Options", items, f"Kept in {settings_path()}")

    def _keys(self) -> Menu:
        def wait_for(control: str) -> None:
            self._rebinding = control

        def items() -> list[Item]:
            shown = {control: ", ".join(names) or "none" for control, names in self._controls.settings.keys.items()}
            shown |= {self._rebinding: "press a key or a button"} if self._rebinding else {}
            defaults = Item(
                "Back to the defaults", lambda: self._actions.change_settings(lambda old: old.changing(keys={}))
            )
            return [
                *(Item(_spelled(control), partial(wait_for, control), names) for control, names in shown.items()),
                defaults,
            ]

        return Menu("Keys", items, "Enter changes one. The list scrolls.", 0.4)


def _slot(name: str, save: SaveSummary | None, choose: Callable[[], None]) -> Item:
    label = BROWSER if name.startswith(BROWSER) else name.replace("-", " ")
    return Item(label.capitalize(), choose, str(save or "empty"))


def _spelled(name: str) -> str:
    return name.replace("_", " ").capitalize()
