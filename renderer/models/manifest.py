"""Reads a model's `model.json`, of any format version, and checks the files that it lists."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from logic.io.errors import UserError
from logic.io.files import WRONG_VALUES, check_version
from renderer.conditions.grounding import Grounding
from renderer.models.layout import MANIFEST

FORMAT_VERSION = 3
# What every denoiser of versions 1 and 2 was trained on. It is written out, so that it stays true as the code changes.
_VERSION_2_PIXELS = (
    "lit 3 geometry appearance, unlit 3 geometry appearance, behind 3 materials appearance, "
    "bar 3 materials appearance, reprojected 3 history history, last 3 history history, before_last 3 history history, "
    "known 1 geometry appearance, bar_known 1 materials appearance, remembered 1 geometry appearance, "
    "tracked 1 geometry history, styles 3 geometry gbuffer, nearness 1 geometry gbuffer, light 1 geometry gbuffer, "
    "class 1 geometry gbuffer, normal 2 geometry gbuffer"
)
_VERSION_2_VECTOR = (
    "effects 12 state state, previous_effects 12 state state, motion 4 state state, pose 5 state state, "
    "counters 6 state state, weapon 7 state state, keys 6 state state, map 8 state state, action 7 history actions, "
    "previous_action 7 history actions, levels 3 state level, has_past 1 history history, "
    "past_is_real 1 history history, past_noise 1 history history"
)


@dataclass(frozen=True)
class Manifest:
    levels: dict[Grounding, str]  # the network that draws each
    conditions: dict[str, dict[str, Any]]  # by network: the `ConditionSpec` that it was trained on
    training: dict[str, Any]
    checksums: dict[str, str]


def read_manifest(folder: Path) -> Manifest:
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        check_version(folder, stored["format_version"], FORMAT_VERSION)
        for name, expected in stored["sha256"].items():
            if checksum(folder / name) != expected:
                raise UserError(f"{folder / name}: is damaged: its checksum is wrong. Copy or train the model again.")
        if stored["format_version"] < 3:
            stored |= _levels_and_conditions(json.loads((folder / "denoiser/config.json").read_bytes()))
        levels = {Grounding[label.strip().upper()]: str(name) for label, name in stored["levels"].items()}
        conditions = {
            name: {"context": int(spec["context"]), "pixels": list(spec["pixels"]), "vector": list(spec["vector"])}
            for name, spec in ({"denoiser": stored["conditions"]["denoiser"]} | stored["conditions"]).items()
        }
        return Manifest(levels, conditions, dict(stored["training"]), stored["sha256"])
    except OSError as error:
        raise UserError(f"{folder}: is not a whole model: {error.filename}: {error.strerror}.") from error
    except WRONG_VALUES as error:
        raise UserError(f"{folder / MANIFEST}: is damaged ({error}). Copy or train the model again.") from error


def checksum(path: Path) -> str:
    data = path.read_bytes()
    # Git may change a text file's line ends when it checks one out.
    return hashlib.sha256(data.replace(b"\r\n", b"\n") if path.suffix == ".json" else data).hexdigest()


def _levels_and_conditions(denoiser: dict[str, Any]) -> dict[str, Any]:
    """Versions 1 and 2 held one frame model, and stored neither."""
    context, pixels, vector = denoiser.get("context", 2), _VERSION_2_PIXELS.split(", "), _VERSION_2_VECTOR.split(", ")
    if context > 2:
        pixels.append(f"earlier_frames {3 * (context - 2)} history history")
        vector.append(f"earlier_actions {7 * (context - 2)} history actions")
    levels = ["history"] if denoiser.get("history_only") else ["history", "state", "geometry", "materials"]
    conditions = {"context": context, "pixels": pixels, "vector": vector}
    return {"levels": dict.fromkeys(levels, "denoiser"), "conditions": {"denoiser": conditions}}
