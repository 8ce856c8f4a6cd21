"""What a map's scripts print across the screen. ViZDoom's console repeats it between two rules."""

import re
from dataclasses import dataclass

from logic.wad.mod.text import shown
from logic.world.action import TICS_PER_SECOND
from logic.world.state import Event

_RULE = "\x1d\x1e+\x1f"
_PRINTED = re.compile(f"{_RULE}(?:\x1c.)?\n(.*?)\n(?:\x1c.)?\n?{_RULE}", re.DOTALL)
_TICS = 3 * TICS_PER_SECOND


@dataclass(frozen=True)
class Message:
    text: str = ""
    until: int = 0  # the clock at which it goes

    def after(self, notices: str, clock: int) -> tuple["Message", list[Event]]:
        texts = [shown(each).strip() for each in _PRINTED.findall(notices)]
        return Message(texts[-1], clock + _TICS) if texts else self, [Event("print", text=each) for each in texts]

    def at(self, clock: int) -> str:
        return self.text if clock < self.until else ""
