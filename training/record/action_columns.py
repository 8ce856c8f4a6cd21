"""Reads a table's actions, which are `Action`'s fields, ViZDoom's buttons, or numbers that stand for buttons."""

import json
import math
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from logic.io.errors import UserError, suggest
from logic.io.files import read_text
from logic.world.action import Action
from logic.world.buttons import BUTTONS, Buttons

FIELD_COLUMNS = [field.name for field in fields(Action)]
BUTTON_COLUMNS = [name.lower() for name in BUTTONS]
NUMBER_COLUMN = "action"
ActionMapping = dict[int, dict[str, float]]  # for each number, the value of each button

EXAMPLE_MAPPING = '0 = "", 1 = "TURN_LEFT", 2 = "MOVE_FORWARD ATTACK", each on a line of its own'
_VALUE = TypeAdapter(bool | float)


def read_mapping(path: Path) -> ActionMapping:
    try:
        given = tomllib.loads(read_text(path))
    except ValueError as error:
        raise UserError(f"{path}: is not valid TOML: {error}. A mapping is such as {EXAMPLE_MAPPING}.") from error
    mapping: ActionMapping = {}
    for number, pressed in given.items():
        if not number.isdecimal() or int(number) in mapping:
            raise UserError(f"{path}: {number!r} is not a new action's number. A mapping is such as {EXAMPLE_MAPPING}.")
        if not isinstance(pressed, dict):
            typed = " ".join(map(str, pressed if isinstance(pressed, list) else [pressed]))
            pressed = dict.fromkeys(typed.replace(",", " ").replace("+", " ").split(), 1)
        try:
            mapping[int(number)] = {_button(name): _value(name, value) for name, value in pressed.items()}
        except UserError as error:
            raise UserError(f"{path}: action {number}: {error}") from error
    return mapping


class ActionColumns:
    """Reads the rows of one episode, in order. Names are in lower case."""

    def __init__(self, names: Collection[str], mapping: ActionMapping | None = None, tics_per_row: int = 1) -> None:
        self._mapping, self._tics, self._buttons = mapping, tics_per_row, Buttons()
        moves = {*names} & ({*FIELD_COLUMNS} - {*BUTTON_COLUMNS, "weapon"})
        buttons = {*names} & ({*BUTTON_COLUMNS} - {*FIELD_COLUMNS})
        buttons -= {"speed"} if moves - {"strafe"} else set()  # beside an action's fields, it is the player's speed
        self._are_buttons = bool(buttons)
        if mapping is not None and NUMBER_COLUMN not in names:
            raise UserError(f"has no column {NUMBER_COLUMN} for the mapping to explain.")
        if mapping is None and buttons and moves - {"strafe"}:
            raise UserError(f"has both {min(moves)} and the button {min(buttons).upper()}. Keep one kind of column.")
        if mapping is None and NUMBER_COLUMN in names and not (buttons or moves):
            raise UserError(
                f"its {NUMBER_COLUMN} is a number, which does not say what was pressed. "
                f"Give --mapping a TOML file such as {EXAMPLE_MAPPING}."
            )

    def action(self, row: Mapping[str, Any]) -> Action:
        if self._mapping is not None:
            if not isinstance(number := row.get(NUMBER_COLUMN), int | float) or number not in self._mapping:
                raise UserError(f"the mapping does not have action {number!r:.40}.")
            return self._held(self._mapping[int(number)])
        if self._are_buttons:
            return self._held({name.upper(): _value(name, row.get(name) or 0) for name in BUTTON_COLUMNS})
        return Action.from_json(json.dumps({name: row[name] for name in FIELD_COLUMNS if name in row}, default=str))

    def _held(self, values: Mapping[str, float]) -> Action:
        """A row that stands for several tics turns as far as they all do."""
        actions = [self._buttons.action(values) for _ in range(self._tics)]
        return replace(actions[0], turn=math.remainder(sum(each.turn for each in actions), 360))


def _button(name: str) -> str:
    if name.upper() not in BUTTONS:
        raise UserError(f"{name!r} is not a button that an action can hold.{suggest(name.upper(), BUTTONS)}")
    return name.upper()


def _value(name: str, value: Any) -> float:
    try:
        return float(_VALUE.validate_python(value))
    except ValidationError as error:
        raise UserError(f"{name.upper()} is {value!r:.40}, which is not a number.") from error
