"""What the player has chosen, and the file in the config folder that keeps it."""

import tomllib
from collections.abc import Callable, MutableMapping
from pathlib import Path
from typing import Annotated, Any

import pygame
import tomlkit
from platformdirs import user_config_path
from pydantic import BeforeValidator, Field, field_validator

from hybrid.game.saves import blaming
from logic.io.errors import UserError, suggest
from logic.io.files import check_version, make_folder, read_text, replacing
from logic.io.outputs import check_output_file
from logic.io.strict import StrictModel, lower_keys, lowered, parse

FORMAT_VERSION = 1


def _named(prefix: str, lead: str = "") -> dict[int, str]:
    return {
        getattr(pygame, name): lead + name.removeprefix(prefix).lower()
        for name in dir(pygame)
        if name.startswith(prefix)
    }


# Keys go by where they are, not by their letter, so WASD works on any layout.
KEYS = _named("KSCAN_")
MOUSE = {
    1: "mouse left",
    2: "mouse middle",
    3: "mouse right",
    4: "wheel up",
    5: "wheel down",
    6: "mouse 4",
    7: "mouse 5",
}
PAD = _named("CONTROLLER_BUTTON_", "pad ")
TRIGGERS = {
    pygame.CONTROLLER_AXIS_TRIGGERLEFT: "pad lefttrigger",
    pygame.CONTROLLER_AXIS_TRIGGERRIGHT: "pad righttrigger",
}
_INPUTS = {*KEYS.values(), *MOUSE.values(), *PAD.values(), *TRIGGERS.values()}
_BINDINGS = {
    "forward": "w, up",
    "back": "s, down",
    "left": "a",
    "right": "d",
    "turn_left": "left",
    "turn_right": "right",
    "fire": "mouse left, lctrl, rctrl, pad righttrigger",
    "use": "e, space, mouse right, pad a",
    "run": "lshift, rshift, pad lefttrigger",
    "next_weapon": "wheel down, pad rightshoulder",
    "previous_weapon": "wheel up, pad leftshoulder",
    **{f"weapon_{slot}": str(slot) for slot in range(1, 8)},
    "rewind": "r, pad b",
    "automap": "tab, m, pad back",
    "zoom_in": "equals, pad dpad_up",
    "zoom_out": "minus, pad dpad_down",
    "camera": "c, pad y",
    "console": "t, grave",
    "grounding": "g",
    "compare": "x",
    "side_by_side": "v",
    "new_dream": "n",
    "learned_art": "b",
    "quick_save": "f5",
    "quick_load": "f9",
    "demo": "f8",
    "clip": "f10",
    "fullscreen": "f11",
    "screenshot": "f12",
    "pause": "p",
    "help": "h",
}


def _inputs(given: Any) -> Any:
    """A list, or one text with commas."""
    names = given.split(",") if isinstance(given, str) else given
    return (
        [" ".join(str(name).lower().split()) for name in names if str(name).strip()]
        if isinstance(names, list)
        else names
    )


class Settings(StrictModel):
    """The contents of settings.toml."""

    format_version: int = FORMAT_VERSION
    fullscreen: bool = False
    always_run: bool = False
    crosshair: bool = False
    brightness: Annotated[float, Field(ge=0.5, le=2)] = 1.0
    mouse_sensitivity: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    stick_sensitivity: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    sound_volume: Annotated[float, Field(ge=0, le=1)] = 1.0
    music_volume: Annotated[float, Field(ge=0, le=1)] = 0.5
    sound_font: str = ""
    keys: dict[str, Annotated[list[str], BeforeValidator(_inputs)]] = Field(default={}, validate_default=True)

    @field_validator("keys")
    @classmethod
    def _over_the_defaults(cls, given: dict[str, list[str]]) -> dict[str, list[str]]:
        """An input that is given leaves whatever had it by default."""
        taken = [name for names in given.values() for name in names]
        for names, known, what in (
            (given, _BINDINGS, "nothing that can be bound"),
            (taken, _INPUTS, "no key or button"),
        ):
            if unknown := [name for name in names if name not in known]:
                raise ValueError(f"has {unknown[0]!r:.40}, which is {what}.{suggest(unknown[0], known)}")
        return {
            control: [name for name in _inputs(own) if name not in taken] for control, own in _BINDINGS.items()
        } | given

    def changing(self, **changes: Any) -> "Settings":
        return parse(Settings, self.model_dump() | changes, "The settings")

    def binding(self, control: str, name: str) -> "Settings":
        """A key or a mouse button replaces the control's others, and a pad's button those of the pad."""
        keys = {each: [own for own in names if own != name] for each, names in self.keys.items()}
        keys[control] = [name, *(own for own in keys[control] if own.startswith("pad ") != name.startswith("pad "))]
        return self.changing(keys=keys)


def settings_path() -> Path:
    return user_config_path("hybrid-doom") / "settings.toml"


def read_settings(path: Path | None = None) -> Settings:
    if not (path := path or settings_path()).exists():
        return Settings()
    try:
        given = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: is not valid TOML: {error}.") from error
    with blaming(path):
        given = lower_keys(given)
    if isinstance(version := given.get("format_version"), int):
        check_version(path, version, FORMAT_VERSION)
    with blaming(path):
        return parse(Settings, given, "the file")


def change_settings(change: Callable[[Settings], Settings]) -> None:
    """Makes one change in the file as it now is. Its comments and its other values stay as they are."""
    make_folder(settings_path().parent)
    path = check_output_file(settings_path(), overwrite=True)
    old = read_settings(path)
    text = path.read_bytes().decode("utf-8-sig") if path.exists() else f"format_version = {FORMAT_VERSION}\n"
    _write_differences(document := tomlkit.parse(text), old.model_dump(), change(old).model_dump())
    with replacing(path) as temporary:
        temporary.write_bytes(document.as_string().encode())


def _write_differences(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    spellings = {lowered(key): key for key in table}
    for name, value in new.items():
        if value == old[name]:
            continue
        key = spellings.get(name, name)
        if isinstance(value, dict):
            _write_differences(table.setdefault(key, {}), old[name], value)
        else:
            table[key] = value
