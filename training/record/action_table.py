"""Actions in a CSV file: a header that names `Action`'s fields or ViZDoom's buttons, and then a row a tic."""

import csv
import warnings
from difflib import get_close_matches
from pathlib import Path

from logic.io.errors import UserError
from logic.io.files import read_lines
from logic.io.limits import check_size
from logic.world.action import Action
from training.record.action_columns import BUTTON_COLUMNS, FIELD_COLUMNS, NUMBER_COLUMN, ActionColumns, ActionMapping

MAX_COLUMNS = 1000
_ACTION_COLUMNS = (*FIELD_COLUMNS, *BUTTON_COLUMNS, NUMBER_COLUMN)
_COUNTERS = ("frame", "tic", "step", "index")


def read_action_table(path: Path, mapping: ActionMapping | None = None) -> list[Action]:
    actions: list[Action] = []
    header: list[str] = []
    before: dict[str, float | str] = {}
    for number, line in enumerate(read_lines(path), 1):
        try:
            if not header:
                delimiter = max(",;\t|", key=line.count)
            check_size("this row", "columns", line.count(delimiter) + 1, MAX_COLUMNS)
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            if not header:
                names = [cell.lower().replace(" ", "_") for cell in cells]
                header = names if set(names) & {*_ACTION_COLUMNS} else []  # else it is a title
                _check_names(path, header)
                columns = ActionColumns(header, mapping) if header else ActionColumns(())
            elif any(cells):
                row = _row(header, cells)
                for name in set(_COUNTERS) & set(row) & set(before):
                    if not isinstance(last := before[name], float) or row[name] != last + 1:
                        raise UserError(f"{name} does not count up by one. Every frame needs a row, in order.")
                actions.append(columns.action(row))
                before = row
        except (UserError, csv.Error) as error:
            raise UserError(f"{path}: line {number}: {error}") from error
    if not actions:
        raise UserError(f"{path}: holds no actions under a header such as {','.join(FIELD_COLUMNS)}.")
    return actions


def _check_names(path: Path, header: list[str]) -> None:
    """A log often has columns of its own, such as the time. One that looks like a slip would lose its actions."""
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise UserError(f"the header has {twice[0]} twice.")
    others = [name for name in header if name and name not in (*_ACTION_COLUMNS, *_COUNTERS)]
    for name in others:
        if meant := get_close_matches(name, set(FIELD_COLUMNS) - set(header), 1, 0.75) or get_close_matches(
            name, set(BUTTON_COLUMNS) - set(header), 1, 0.9
        ):
            raise UserError(f"{name!r} is not part of an action. Did you mean {meant[0]}?")
    if others:
        warnings.warn(
            f"{path}: these columns are no part of an action, and are left out: {', '.join(others)}.", stacklevel=1
        )


def _row(header: list[str], cells: list[str]) -> dict[str, float | str]:
    if any(cells[len(header) :]):
        raise UserError(f"has {len(cells)} values, and the header has {len(header)} names.")
    # pandas writes its index under no name.
    return {name or "index": _value(cell) for name, cell in zip(header, cells, strict=False) if cell}


def _value(cell: str) -> float | str:
    """No part of an action reaches a thousand, so a comma can only be a decimal one."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return cell
