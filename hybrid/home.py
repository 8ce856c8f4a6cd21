"""Where files go that the user gave no name for. Nothing is put in the working directory unasked."""

from pathlib import Path

from platformdirs import user_data_path

from logic.world.files import make_folder


def data_folder() -> Path:
    return user_data_path("hybrid-doom")


def in_data_folder(name: str) -> Path:
    return make_folder(data_folder()) / name
