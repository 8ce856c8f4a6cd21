"""Classifier-free guidance (Ho and Salimans 2022): how far a frame is pushed from one drawn without a condition."""

from collections.abc import Mapping
from dataclasses import dataclass

from logic.io.errors import UserError

_MAX_VALUE = 20


@dataclass(frozen=True)
class Guidance:
    """1 is no guidance, and 0 draws without that condition."""

    actions: float = 1.0
    state: float = 1.0

    @staticmethod
    def of(given: "GuidanceLike") -> "Guidance":
        """From one scale for both, a mapping, or text such as `actions=2,state=1.2`."""
        if isinstance(given, Guidance):
            return given
        mistake = UserError(
            f"guidance must be a number from 0 to {_MAX_VALUE}, or a pair such as actions=2,state=1.2, not {given!r}."
        )
        try:
            if isinstance(given, Mapping):
                pairs = [[name, scale] for name, scale in given.items()]
            elif isinstance(given, str) and "=" in given:
                pairs = [[*part.split("=")] for part in given.lower().split(",")]
            else:
                pairs = [["actions", given], ["state", given]]
            guidance = Guidance(**{str(name).strip(): float(scale) for name, scale in pairs})  # type: ignore[arg-type]
        except (TypeError, ValueError) as error:
            raise mistake from error
        if not (0 <= guidance.actions <= _MAX_VALUE and 0 <= guidance.state <= _MAX_VALUE):
            raise mistake
        return guidance


GuidanceLike = Guidance | float | str | Mapping[str, float]
