"""Finds a model's folder, which may be on the Hugging Face hub."""

import re
from pathlib import Path

import huggingface_hub

from logic.io.errors import UserError
from renderer.models.layout import SHIPPED

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def find_model(given: str | Path | None) -> Path:
    """`owner/name` is the hub's only if there is no folder `owner` here, so a mistyped path is not sent away."""
    path = Path(given or SHIPPED).expanduser()
    if not _HUB_NAME.fullmatch(name := path.as_posix()) or path.parent.exists():
        return path
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=["*.json", "*.safetensors"]))
    except (OSError, ValueError) as error:
        raise UserError(f"{name}: is not a folder here, and could not be fetched from the Hugging Face hub.") from error
