"""A folder of recordings: what may lie in it, and what its files are called."""

import re
from pathlib import Path

from logic.io.outputs import check_output_folder

AGENT_FILE = "agent.safetensors"


def check_recordings_folder(folder: Path, overwrite: bool) -> None:
    """New recordings join those that are there, and the WADs and the agent that belong to them."""
    check_output_folder(folder, overwrite, keeps=("*.h5", "*.[wW][aA][dD]", "*.[pP][kK]3", AGENT_FILE))


def file_stem(map_name: str) -> str:
    """A map may be called anything, such as ../X. Each name gets a stem of its own that is safe on any system."""
    return re.sub("[^A-Z0-9_]", lambda match: "%" + match[0].encode().hex("%"), map_name).lower()
