"""A researcher's own class in place of the U-Net. A model folder only names it: the user says that it may run."""

import os
import pkgutil

from torch import nn

from logic.io.errors import UserError

ALLOWED = "HYBRID_DOOM_NETWORKS"  # in the environment, so that worker processes have it too


def allow_network(name: str) -> None:
    os.environ[ALLOWED] = ",".join({*_allowed(), name})


def network_class(name: str) -> type[nn.Module]:
    """`name` is `module:Class`."""
    if name not in _allowed():
        raise UserError(
            f"This model's network is {name!r}, and importing that runs its code. "
            f"If you trust it, put that name in the environment variable {ALLOWED}."
        )
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"The network {name} cannot be imported: {error}. Is its folder on PYTHONPATH?") from error
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise UserError(f"The network {name} must be a subclass of torch.nn.Module.")
    return found


def _allowed() -> list[str]:
    return os.environ.get(ALLOWED, "").replace(",", " ").split()
