"""The title and pause menu, and those that it leads to."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from hybrid.frontends.window.menu import Item, Menu
from hybrid.frontends.window.settings import settings_path
from hybrid.game.engines import VIZDOOM, name_for, needs_native
from hybrid.game.saves import SaveSummary
from hybrid.session.session import new_dream
from hybrid.session.slots import AUTOSAVES, BROWSER, NUMBERED, QUICK, all_saves
from logic.engines.native.engine import NATIVE

if TYPE_CHECKING:
    from hybrid.frontends.window.window import Window

_SKILLS = ("very easy", "easy", "normal", "hard", "nightmare")
_ENGINES = {VIZDOOM: "ViZDoom", NATIVE: "native: takes every prompt"}
_SLOT_DIVIDER = 0.26  # a slot's name is short, and what it holds is long
_DIALS = {
    "mouse_sensitivity": (0.1, 10),
    "stick_sensitivity": (0.1, 10),
    "sound_volume": (0, 1),
    "music_volume": (0, 1),
}


def main_menu(window: "Window", is_title: bool) -> Menu:
    def opening(name: str, menu: Callable[["Window"], Menu]) -> Item:
        return Item(name, lambda: window.menus.append(menu(window)))

    latest = all_saves(AUTOSAVES[0])[:1] if is_title else []

    def items() -> list[Item]:
        return [
            Item("Play" if is_title else "Resume", window.resume),
            *(Item(f"Continue: {save}", partial(window.load, save.path)) for save in latest),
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
    slots = window.session.slots
    items = [_slot(name, slots.summary(name), partial(window.save, name)) for name in NUMBERED]
    return Menu("Save", lambda: items, divider=_SLOT_DIVIDER)


def _loading(window: "Window") -> Menu:
    slots = window.session.slots
    names = [AUTOSAVES[0], QUICK, *NUMBERED, *filter(slots.summary, AUTOSAVES[1:])]
    items = [_slot(name, slots.summary(name), partial(window.load, slots.path(name))) for name in names]
    others = [
        _slot(save.path.stem, save, partial(window.load, save.path))
        for save in all_saves()
        if save.path.parent != slots.folder or save.path.stem not in names
    ]
    if others:
        menu = Menu("Other games", lambda: others, "Each opens with its own WADs and rules", _SLOT_DIVIDER)
        items.append(Item("Other games", partial(window.menus.append, menu), f"{len(others)} saved"))
    return Menu("Load", lambda: items, divider=_SLOT_DIVIDER)


def _slot(name: str, save: SaveSummary | None, choose: Callable[[], None]) -> Item:
    label = BROWSER if name.startswith(BROWSER) else name.replace("-", " ")
    return Item(label.capitalize(), choose, str(save or "empty"))


def _options(window: "Window") -> Menu:
    def turn(name: str, way: int) -> None:
        value, (least, most) = getattr(window.settings, name), _DIALS[name]
        wanted = round(min(max(value + 0.1 * way, least), most), 2)
        window.change_settings(lambda settings: settings.changing(**{name: wanted}))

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
        defaults = Item("Back to the defaults", lambda: window.change_settings(lambda old: old.changing(keys={})))
        return [*(Item(_spelled(deed), partial(wait_for, deed), names) for deed, names in shown.items()), defaults]

    return Menu("Keys", items, "Enter changes one. The list scrolls.", 0.4)


def _spelled(name: str) -> str:
    return name.replace("_", " ").capitalize()
