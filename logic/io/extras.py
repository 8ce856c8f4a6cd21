"""The packages that plain play does without, and the extra that brings each."""

import importlib
from typing import Any

from logic.io.errors import UserError

EXTRAS = {
    **dict.fromkeys(("accelerate", "h5py", "jinja2", "matplotlib", "omg", "pyarrow", "scipy", "tensorboard"), "train"),
    "stable_baselines3": "agent",
    **dict.fromkeys(("tokenizers", "transformers"), "prompts"),
    "controlnet_aux": "plans",
    "aiohttp": "serve",
    "pretty_midi": "music",
}


def how_to_install(package: str) -> str:
    return f'Install it with: pip install "hybrid-doom[{EXTRAS[package]}]"'  # Windows has no single quotes


def require(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        raise UserError(f"This needs {package}. {how_to_install(package)}") from error
