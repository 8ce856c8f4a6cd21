"""Writes a folder of numbered pictures for each kind of map."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from logic.world.camera import VIEW_HEIGHT
from logic.world.errors import UserError, suggest
from logic.world.files import make_folder, replacing
from renderer.guide.rasterizer import Rasterizer
from training.export.maps import MAPS
from training.export.repainting import Painter, Repaint
from training.record.episode import Episode

RECORDED, REPAINTED = "recorded", "repainted"


def export(
    recording: Path,
    out: Path,
    maps: Sequence[str] = (),
    every: int = 1,
    tics: int | None = None,
    how: Repaint | None = None,
) -> int:
    """Returns how many tics were written."""
    names = [_known(name) for name in maps] or list(MAPS)
    condition, episode = _known(how.condition) if how else "", Episode(recording)
    if not episode.has_states:
        raise UserError(f"{recording}: was imported from frames, so it has no states to make maps from.")
    rasterizer, painter = Rasterizer(episode.art, animate=False), Painter(how) if how else None
    chosen = range(len(episode))[:tics:every]
    for index in tqdm(chosen, "exporting", unit="tic", delay=2):
        guide = rasterizer.draw(state := episode.state(index))
        pictures = {name: Image.fromarray(MAPS[name](guide, state)) for name in names}
        pictures[RECORDED] = Image.fromarray(episode.frame(index)[:VIEW_HEIGHT])
        if painter:
            pictures[REPAINTED] = painter(pictures[RECORDED], Image.fromarray(MAPS[condition](guide, state)))
        for name, picture in pictures.items():
            with replacing(make_folder(out / name) / f"{index:06}.png") as temporary:
                picture.save(temporary)
    return len(chosen)


def _known(name: str) -> str:
    if (tidy := name.strip().lower()) not in MAPS:
        raise UserError(f"There is no map {name!r}.{suggest(tidy, MAPS)}")
    return tidy
