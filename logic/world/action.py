"""What the player does in one tic, and files of such actions."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from numbers import Real
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from logic.io.errors import UserError
from logic.io.files import read_lines, replacing

TICS_PER_SECOND = 35
_LIMITS = {"forward": 1, "strafe": 1, "turn": 180}


@dataclass(frozen=True)
class Action:
    """The player's inputs for one tic."""

    forward: float = 0.0  # -1..1
    strafe: float = 0.0  # -1..1, positive is right
    turn: float = 0.0  # degrees this tic, -180..180, positive is left
    attack: bool = False
    use: bool = False
    run: bool = False
    weapon: int = 0  # slot 1-7, or 0 for no change

    def __post_init__(self) -> None:
        for name, limit in _LIMITS.items():
            value = getattr(self, name)
            if not isinstance(value, Real) or not abs(float(value)) <= limit:
                raise UserError(f"{name} must be a number from -{limit} to {limit}, not {value!r}.")
            object.__setattr__(self, name, float(value))
        if self.weapon not in range(8):
            raise UserError(f"weapon must be a slot from 1 to 7, or 0 for no change, not {self.weapon!r}.")
        # Agents hand us numpy scalars, which JSON cannot hold.
        for name, plain in (("attack", bool), ("use", bool), ("run", bool), ("weapon", int)):
            object.__setattr__(self, name, plain(getattr(self, name)))

    def to_json(self) -> str:
        """One line, without the fields that are at rest."""
        return json.dumps({name: value for name, value in asdict(self).items() if value}, separators=(",", ":"))

    @staticmethod
    def from_json(line: str) -> "Action":
        try:
            given = json.loads(line, object_pairs_hook=_named_once)
        except json.JSONDecodeError as error:
            raise UserError(f"is not JSON ({error.msg}).") from error
        except (RecursionError, ValueError) as error:
            raise UserError("is nested too deeply, or has a number that is too long.") from error
        if not isinstance(given, dict):
            raise UserError('must be an object such as {"forward": 1, "turn": 3.5}.')
        known = [field.name for field in fields(Action)]
        if unknown := sorted(set(given) - set(known)):
            raise UserError(f"{unknown[0]!r:.60} is not part of an action, which has {', '.join(known)}.")
        try:
            return _VALIDATOR.validate_python(given)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UserError(f"{fault['loc'][0]} is {fault['input']!r:.60}: {fault['msg']}.") from error


_VALIDATOR = TypeAdapter(Action)


def _named_once(pairs: list[tuple[str, object]]) -> dict[str, object]:
    given: dict[str, object] = {}
    for spelling, value in pairs:
        if value is None:
            continue
        if (name := spelling.strip().lower()) in given and given[name] != value:
            raise UserError(f"{name!r:.60} is given twice, with different values.")
        given[name] = value
    return given


def read_actions(path: Path) -> list[Action]:
    """Reads JSON Lines, an action a line. Blank lines are skipped."""
    actions = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            try:
                actions.append(Action.from_json(line))
            except UserError as error:
                raise UserError(f"{path}: line {number}: {error}") from error
    if not actions:
        raise UserError(f"{path}: holds no actions.")
    return actions


def write_actions(path: Path, actions: Iterable[Action]) -> None:
    with replacing(path) as temporary:
        temporary.write_text("".join(action.to_json() + "\n" for action in actions), encoding="utf-8")
