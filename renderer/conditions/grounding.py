"""The dial that says how much of the state the model is given. Each level adds to the one before."""

from enum import IntEnum

from logic.io.errors import UserError


class Grounding(IntEnum):
    HISTORY = 0
    STATE = 1
    GEOMETRY = 2
    MATERIALS = 3

    @property
    def label(self) -> str:
        return self.name.lower()

    @staticmethod
    def named(name: str) -> "Grounding":
        for level in Grounding:
            if level.label == str(name).strip().lower():
                return level
        raise UserError(f"grounding must be one of {', '.join(level.label for level in Grounding)}, not {name!r}.")
