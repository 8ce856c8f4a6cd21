"""A user's own measures of a frame, named as `mine.py:function`."""

import inspect
import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

from logic.io.errors import UserError
from logic.world.camera import VIEW_HEIGHT
from renderer.conditions.history import Frame
from renderer.models.world_model import find_object
from training.evaluation.baselines import GREY_FRAME


def load_metrics(names: Sequence[str]) -> dict[str, Callable[..., Any]]:
    """By the name of their column, which no measure of ours has."""
    functions = {f"your {name.rpartition(':')[2]}": find_object(name, "metric", "function") for name in names}
    if len(functions) < len(names):
        raise UserError("Two metrics have the same name. Give each function a name of its own.")
    return functions


def describe_metrics(names: Sequence[str]) -> dict[str, str]:
    """Tries each, so that a faulty one does not end a long run."""
    own_scores(names, GREY_FRAME, GREY_FRAME + 1)
    return {
        column: (inspect.getdoc(each) or "Your own.").splitlines()[0] for column, each in load_metrics(names).items()
    }


def own_scores(names: Sequence[str], frame: Frame, truth: Frame) -> dict[str, float]:
    scores = {}
    for name, (column, function) in zip(names, load_metrics(names).items(), strict=True):
        try:
            value = function(frame[:VIEW_HEIGHT].copy(), truth[:VIEW_HEIGHT].copy())
            value = value.item() if hasattr(value, "item") else value
        except Exception as error:  # it is the user's code
            raise UserError(f"The metric {name} failed on (frame, truth): {error!r}.") from error
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise UserError(f"The metric {name} must return a finite number, not {value!r:.60}.")
        scores[column] = float(value)
    return scores
