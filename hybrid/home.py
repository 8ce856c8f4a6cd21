"""Where files go that the user gave no name for. Nothing is put in the working directory unasked."""

import itertools
import time
from pathlib import Path

from platformdirs import user_data_path

from logic.io.files import make_folder


def data_folder() -> Path:
    return user_data_path("hybrid-doom")


def in_data_folder(name: str) -> Path:
    return make_folder(data_folder()) / name


def new_in_data_folder(kind: str, suffix: str) -> Path:
    """A path in the data folder that is named for the time, and that no file has."""
    stem = time.strftime(f"{kind}-%Y-%m-%d-%H%M%S")
    names = (f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in itertools.count(1))
    return next(path for path in map(in_data_folder, names) if not path.exists())
