"""A researcher's own network or field. A model folder only names such code: the user says that it may run."""

import os
import pkgutil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from logic.io.errors import UserError
from logic.world.state import WorldState

ALLOWED = "HYBRID_DOOM_NETWORKS"  # in the environment, so that worker processes have it too


def allow_code(name: str) -> None:
    os.environ[ALLOWED] = ",".join({*_allowed(), name})


def network_class(name: str) -> type[nn.Module]:
    """`name` is `module:Class`."""
    found = _resolve("network", name)
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise UserError(f"The network {name} must be a subclass of torch.nn.Module.")
    return found


def field_function(name: str) -> Any:
    """`name` is `module:function`."""
    if not callable(found := _resolve("field", name)):
        raise UserError(f"The field {name} must be a function that takes a state.")
    return found


def field_name(name: str) -> str:
    return name.rpartition(":")[2]


def field_values(function: Any, state: WorldState) -> NDArray[np.float32]:
    given = function(state)
    try:
        values = np.asarray(given, np.float32).ravel()
    except (TypeError, ValueError):
        values = np.zeros(0, np.float32)
    if not (values.size and np.isfinite(values).all()):
        raise UserError(f"The field {function.__name__} must give a number or a list of numbers, not {given!r:.60}.")
    return values


def _resolve(what: str, name: str) -> Any:
    if name not in _allowed():
        raise UserError(
            f"This model's {what} is {name!r}, and importing that runs its code. "
            f"If you trust it, put that name in the environment variable {ALLOWED}."
        )
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"The {what} {name} cannot be imported: {error}. Is its folder on PYTHONPATH?") from error


def _allowed() -> list[str]:
    return os.environ.get(ALLOWED, "").replace(",", " ").split()
