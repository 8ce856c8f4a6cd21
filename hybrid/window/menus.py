"""The title and pause menu, and those that it leads to."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from hybrid.engines import VIZDOOM, name_for, needs_native
from hybrid.session.session import AUTO, QUICK, SLOTS, new_dream, when_saved
from hybrid.window.menu import Item, Menu
from hybrid.window.settings import settings_path
from logic.native.engine import NATIVE

if TYPE_CHECKING:
    from hybrid.window.window import Window

_SKILLS = ("very easy", "easy", "normal", "hard", "nightmare")
_ENGINES = {VIZDOOM: "ViZDoom", NATIVE: "native: takes every prompt"}
_DIALS = {
    "mouse_sensitivity": (0.1, 10),
    "stick_sensitivity": (0.1, 10),
    "sound_volume": (0, 1),
    "music_volume": (0, 1),
}


def main_menu(window: "Window", is_title: bool) -> Menu:
    def opening(name: str, menu: Callable[["Window"], Menu]) -> Item:
        return Item(name, lambda: window.menus.append(menu(window)))

    def items() -> list[Item]:
        has_autosave = is_title and when_saved(AUTO)
        return [
            Item("Play" if is_title else "Resume", window.resume),
            *([Item("Continue the last game", partial(window.load, AUTO))] if has_autosave else []),
            opening("New game", _new_game),
            *([] if is_title else [opening("Save", _saving)]),
            *(opening("Load", _loading), opening("Options", _options), opening("Keys", _keys)),
            Item("Quit", window.quit),
        ]

    return Menu("HYBRID DOOM" if is_title else "Paused", items, "Every frame is drawn by a diffusion model")


def _new_game(window: "Window") -> Menu:
    game = window.session.game
    chosen = {
        "Map": game.state.map,
        "Skill": _SKILLS[game.engine.skill - 1],
        "Dream": "off" if game.dream is None else "on",
        "Engine": _ENGINES[name_for(game.rules)],
    }
    choices: dict[str, Sequence[str]] = {"Map": game.wads.map_names, "Skill": _SKILLS, "Dream": ("off", "on")}
    if not needs_native(game.rules):
        choices["Engine"] = list(_ENGINES.values())

    def turn(name: str, way: int) -> None:
        chosen[name] = choices[name][(choices[name].index(chosen[name]) + way) % len(choices[name])]

    def start() -> None:
        engine = next(name for name, label in _ENGINES.items() if label == chosen["Engine"])
        dream, game.dream = game.dream, None  # or the old map would be dreamed for nothing
        window.session.restart(chosen["Map"], _SKILLS.index(chosen["Skill"]) + 1, engine)
        if chosen["Dream"] == "on":
            game.dream = new_dream() if dream is None else dream
        window.resume()

    def items() -> list[Item]:
        return [Item("Start", start), *(Item(name, None, chosen[name], partial(turn, name)) for name in choices)]

    return Menu("New game", items, "In a dream, a second diffusion model invents the walls and floors")


def _saving(window: "Window") -> Menu:
    return Menu("Save", lambda: [_slot(name, window.save) for name in SLOTS])


def _loading(window: "Window") -> Menu:
    return Menu("Load", lambda: [_slot(name, window.load) for name in (AUTO, QUICK, *SLOTS)])


def _slot(name: str, use: Callable[[str], None]) -> Item:
    return Item(name.replace("-", " ").capitalize(), partial(use, name), when_saved(name) or "empty")


def _options(window: "Window") -> Menu:
    def turn(name: str, way: int) -> None:
        value, (least, most) = getattr(window.settings, name), _DIALS[name]
        window.settle(window.settings.changing(**{name: round(min(max(value + 0.1 * way, least), most), 2)}))

    def items() -> list[Item]:
        settings = window.settings
        return [
            Item("Fullscreen", None, "on" if settings.fullscreen else "off", lambda _: window.obey("fullscreen")),
            *(Item(_spelled(name), None, f"{getattr(settings, name):.1f}", partial(turn, name)) for name in _DIALS),
        ]

    return Menu("Options", items, f"Kept in {settings_path()}")


def _keys(window: "Window") -> Menu:
    def wait_for(deed: str) -> None:
        window.rebinding = deed

    def items() -> list[Item]:
        shown = {deed: ", ".join(names) or "none" for deed, names in window.settings.keys.items()}
        shown |= {window.rebinding: "press a key or a button"} if window.rebinding else {}
        defaults = Item("Back to the defaults", lambda: window.settle(window.settings.changing(keys={})))
        return [*(Item(_spelled(deed), partial(wait_for, deed), names) for deed, names in shown.items()), defaults]

    return Menu("Keys", items, "Enter changes one. The list scrolls.")


def _spelled(name: str) -> str:
    return name.replace("_", " ").capitalize()
