"""Writes a folder of numbered pictures for each kind of map."""

import json
from collections.abc import Sequence
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from logic.io.errors import UserError, suggest
from logic.io.files import make_folder, replacing
from logic.io.outputs import check_output_folder, remove_outputs
from logic.world.camera import VIEW_HEIGHT
from renderer.gbuffer.rasterizer import Rasterizer
from training.export.maps import MAPS
from training.export.repainting import Repaint, Repainter
from training.record.episode import Episode

RECORDED, REPAINTED, SHOTS = "recorded", "repainted", "shots.json"


def export(
    recording: Path,
    out: Path,
    maps: Sequence[str] = (),
    every: int = 1,
    tics: int | None = None,
    how: Repaint | None = None,
    overwrite: bool = False,
) -> int:
    """Returns how many tics were written. With `overwrite`, all of an earlier export in `out` is removed first."""
    names = [_known(name) for name in maps] or list(MAPS)
    condition, episode = _known(how.condition) if how else "", Episode(recording)
    if not episode.has_states:
        raise UserError(f"{recording}: was imported from frames, so it has no states to make maps from.")
    if min(every, 1 if tics is None else tics) < 1:
        raise UserError("every and tics must be at least 1.")
    inputs = [recording, *episode.wads.files, *((how.pipeline, how.controlnet) if how else ())]
    earlier = check_output_folder(out, overwrite, inputs, replaces=[*MAPS, RECORDED, REPAINTED, SHOTS])
    rasterizer, painter = Rasterizer(episode.art, animate=False), Repainter(how) if how else None
    chosen = range(len(episode))[:tics:every]
    shots = [taken for shot in episode.shots if (taken := [index for index in shot if index in chosen])]
    remove_outputs(earlier)
    with replacing(make_folder(out) / SHOTS) as temporary:
        temporary.write_text(json.dumps([{"first": shot[0], "last": shot[-1]} for shot in shots]), encoding="utf-8")
    for index in tqdm(chosen, "exporting", unit="tic", delay=2):
        gbuffer = rasterizer.draw(state := episode.state(index))
        pictures = {name: Image.fromarray(MAPS[name](gbuffer, state)) for name in names}
        pictures[RECORDED] = Image.fromarray(episode.frame(index)[:VIEW_HEIGHT])
        if painter:
            pictures[REPAINTED] = painter(pictures[RECORDED], Image.fromarray(MAPS[condition](gbuffer, state)))
        for name, picture in pictures.items():
            with replacing(make_folder(out / name) / f"{index:06}.png") as temporary:
                picture.save(temporary)
    return len(chosen)


def _known(name: str) -> str:
    if (tidy := name.strip().lower()) not in MAPS:
        raise UserError(f"There is no map {name!r}.{suggest(tidy, MAPS)}")
    return tidy
