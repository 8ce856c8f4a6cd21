"""Writes recordings as a folder that `datasets.load_dataset` opens: a Parquet file an episode, and a card."""

import io
import itertools
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow
from PIL import Image
from pyarrow import parquet
from tqdm import tqdm

from logic.io.errors import UserError
from logic.io.files import make_folder
from logic.io.outputs import check_output_folder, remove_outputs
from training.record.episode import Episode
from training.record.parquet_import import ABOUT
from training.record.recorder import GALLERY
from training.record.stored_state import as_text

CARD, DATA = "README.md", "data"
_TEMPLATE = Path(__file__).with_name("dataset_card.md")
_TYPES = {
    "episode_id": "int32",
    "step": "int32",
    **dict.fromkeys(("forward", "strafe", "turn"), "float64"),
    **dict.fromkeys(("attack", "use", "run"), "bool"),
    "weapon": "int32",
    "cut": "bool",
    **dict.fromkeys(("health", "armor", "ammo"), "int32"),
    **dict.fromkeys(("pos_x", "pos_y", "angle"), "float64"),
    **dict.fromkeys(("map", "state", ABOUT), "string"),
}
_FEATURES = {"frame": {"_type": "Image"}} | {name: {"dtype": kind, "_type": "Value"} for name, kind in _TYPES.items()}
_SCHEMA = pyarrow.schema(
    {"frame": pyarrow.struct({"bytes": pyarrow.binary(), "path": pyarrow.string()})}
    | {name: pyarrow.type_for_alias(kind) for name, kind in _TYPES.items()},
    {"huggingface": json.dumps({"info": {"features": _FEATURES}})},
)
_ROW_GROUP = 100


def export_dataset(episodes: Sequence[Episode], out: Path, overwrite: bool = False) -> tuple[int, int]:
    """Returns how many episodes and tics it has written. Galleries are not play, and are left out."""
    check_output_folder(out, overwrite, [each.path for each in episodes], [CARD, DATA])
    if not (play := [each for each in episodes if each.policy != GALLERY]):
        raise UserError(f"{episodes[0].path.parent}: holds only galleries, which are not play.")
    tics = sum(map(len, play))
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=make_folder(out)) as name:
        data = make_folder(Path(name) / DATA)
        for number, episode in enumerate(tqdm(play, "exporting", unit="episode", delay=2)):
            rows = _rows(number, episode)
            with parquet.ParquetWriter(data / f"train-{number:05d}.parquet", _SCHEMA, compression="zstd") as writer:
                while group := list(itertools.islice(rows, _ROW_GROUP)):
                    writer.write_table(pyarrow.Table.from_pylist(group, _SCHEMA))
        wads = sorted({each["path"] for episode in play for each in _wads_of(episode)})
        about = {
            "episodes": len(play),
            "tics": tics,
            "wads": ", ".join(json.dumps(each) for each in wads) or "unknown WADs",
        }
        (Path(name) / CARD).write_text(_TEMPLATE.read_text(encoding="utf-8").format(**about), encoding="utf-8")
        remove_outputs(path for part in (CARD, DATA) if (path := out / part).exists())
        for part in (CARD, DATA):
            (Path(name) / part).replace(out / part)
    return len(play), tics


def _wads_of(episode: Episode) -> list[dict[str, str]]:
    """By their names alone, since a set is for sharing, and a path would show its owner's folders."""
    files = zip(episode.wads.files, episode.wads.checksums, strict=True) if episode.has_some_state else ()
    return [{"path": path.name, "sha256": checksum} for path, checksum in files]


def _rows(number: int, episode: Episode) -> Iterator[dict[str, Any]]:
    about = {"policy": episode.policy, "lacks": sorted(episode.hidden), "wads": _wads_of(episode)}
    shared = {"episode_id": number, "map": episode.map or None}
    shared[ABOUT] = json.dumps(about | {"map": episode.state(0).map if episode.has_some_state else None})
    for tic in range(len(episode)):
        Image.fromarray(episode.frame(tic)).save(png := io.BytesIO(), "PNG", compress_level=3)
        own = {"frame": {"bytes": png.getvalue()}, "step": tic, "cut": bool(episode.cuts[tic])}
        yield (
            shared
            | own
            | asdict(episode.action(tic))
            | (_state_columns(episode, tic) if episode.has_some_state else {})
        )


def _state_columns(episode: Episode, tic: int) -> dict[str, Any]:
    player = (state := episode.state(tic)).player
    by_field: dict[str, dict[str, Any]] = {
        "health": {"health": player.health},
        "armor": {"armor": player.armor},
        "ammo": {
            "ammo": player.ammo.get("bullets" if "weapon" in state.hidden else player.ammo_of(player.weapon_kind))
        },
        "pose": {"pos_x": player.x, "pos_y": player.y, "angle": player.angle},
    }
    known = {name: value for field, own in by_field.items() if field not in state.hidden for name, value in own.items()}
    return known | {"state": as_text(state)}
