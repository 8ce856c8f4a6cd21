"""The phrases that stand for each look."""

import tomllib
from pathlib import Path

NO_LOOK = "none"
PHRASES: dict[str, list[str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
