"""What a browser may send, and how often. docs/formats.md lists the messages both ways."""

import json
import time
from typing import Annotated, Literal

from pydantic import Field

from logic.io.errors import UserError
from logic.io.strict import StrictModel, parse
from logic.language.names import MAX_TEXT_LENGTH

MAX_MESSAGE_BYTES = 4096  # bytes
_TOKENS_PER_SECOND, _BURST_TOKENS = 200, 400  # inputs and receipts
_COMMAND_COST = 20  # as many as that; a command may take the game a second


class Input(StrictModel):
    """The keys that are held, and the turn and presses since the last of these."""

    type: Literal["input"]
    number: Annotated[int, Field(ge=0, lt=2**32)]  # comes back with the first frame that shows it
    forward: Annotated[float, Field(ge=-1, le=1)] = 0
    strafe: Annotated[float, Field(ge=-1, le=1)] = 0
    spin: Annotated[float, Field(ge=-10, le=10)] = 0  # degrees a tic
    turn: Annotated[float, Field(ge=-180, le=180)] = 0
    attack: bool = False
    use: bool = False
    run: bool = False
    rewind: bool = False
    weapon: Annotated[int, Field(ge=0, le=7)] = 0


class FrameAck(StrictModel):
    """Says that the page has shown a frame."""

    type: Literal["shown"]


class Command(StrictModel):
    """Names a command of hybrid/session/commands.py, or pauses. A page can run only those that are listed here."""

    type: Literal[
        "prompt",
        "map",
        "skill",
        "engine",
        "grounding",
        "camera",
        "dream",
        "automap",
        "compare",
        "pause",
        "save",
        "load",
        "next",
    ]
    text: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)] = ""


def read_message(text: str) -> Input | FrameAck | Command:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError("A message is not JSON.") from error
    kind = given.get("type") if isinstance(given, dict) else None
    return parse(Input if kind == "input" else FrameAck if kind == "shown" else Command, given, "A message")  # type: ignore[return-value]


class RateLimiter:
    """A token bucket that limits how quickly a page may send messages."""

    def __init__(self) -> None:
        self._left, self._when = float(_BURST_TOKENS), time.monotonic()

    def spend(self, message: Input | FrameAck | Command) -> None:
        now = time.monotonic()
        self._left, self._when = min(self._left + (now - self._when) * _TOKENS_PER_SECOND, _BURST_TOKENS), now
        self._left -= _COMMAND_COST if isinstance(message, Command) else 1
        if self._left < 0:
            raise UserError("Messages came too quickly.")
