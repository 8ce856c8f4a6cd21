"""`learning`: `learn` on a WAD with 20 new textures and a new sprite, and a walk past them before and after."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from logic.engines.vizdoom.engine import VizdoomEngine
from logic.wad.art import Art
from logic.wad.catalogue import read_pictures
from logic.wad.level import read_level
from logic.wad.pictures import FLAT_SIZE, Namespace, Picture
from logic.wad.stack import WadStack, pack_wad
from logic.world.action import Action
from renderer.appearance.embedding import TexelEmbedding
from renderer.conditions.grounding import Grounding
from renderer.devices import load_model
from renderer.models.painter.model import PainterModel
from renderer.pipeline import Pipeline
from renderer.stream import Drawing
from training.evaluation import metrics
from training.evaluation.clips import TRUTH, as_clip, sheet
from training.evaluation.rules.arenas import Arena, Room
from training.evaluation.rules.scripts import thing
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig
from training.record.gallery import patch_lump
from training.train.learn import learn

LEARNING, BEFORE, AFTER = "learning", "before", "after"
ENCODED, FITTED = "at geometry, with the encoder's latents", "at geometry, with the fitted latents"
_WALLS, _FLATS = 16, 4
_SPRITE, _ITS_KIND, _ITS_MODEL = "COLUA0", "column", "TROOA1"
_WALK_TICS, _MIN_PIXELS, _CLIP_EVERY = 280, 200, 8


def new_art_wad() -> bytes:
    """Freedoom's pictures turned about, so that they are as detailed as real art and yet new to the model."""
    pictures, random = read_pictures(WadStack()), np.random.default_rng(0)

    def pick(namespace: Namespace, count: int) -> list[np.ndarray]:
        solid = [
            each.indices for (space, _), each in pictures.items() if space == namespace and each.indices.min() >= 0
        ]
        solid = [each for each in solid if min(each.shape) >= FLAT_SIZE and not any(n & (n - 1) for n in each.shape)]
        return [np.ascontiguousarray(solid[each].T[::-1]) for each in random.choice(len(solid), count, replace=False)]

    walls = [(f"NEWW{n:02}", patch_lump(Picture(each))) for n, each in enumerate(pick("wall", _WALLS))]
    flats = [(f"NEWF{n:02}", each.astype(np.uint8).tobytes()) for n, each in enumerate(pick("flat", _FLATS))]
    model = pictures["sprite", _ITS_MODEL]
    sprite = patch_lump(Picture(np.ascontiguousarray(model.indices[::-1]), model.left, model.top))
    rooms = [Room(128, sector={"texturefloor": flats[n % _FLATS][0]}, wall=name) for n, (name, _) in enumerate(walls)]
    things = [thing(_ITS_KIND, 256 * n, 80 * (-1) ** n) for n in range(1, _WALLS // 2)]
    lumps = [("NEWART", b""), ("TEXTMAP", Arena(rooms, things).text().encode()), ("ENDMAP", b"")]
    for marker, held in (("TX", walls), ("FF", flats), ("SS", [(_SPRITE, sprite)])):
        lumps += [(f"{marker}_START", b""), *held, (f"{marker}_END", b"")]
    return pack_wad(lumps)


def run(config: EvalConfig, episode: str) -> Scores:
    scores, model = Scores(episode), load_model(config.model, config.device)
    with tempfile.TemporaryDirectory(prefix="hybrid-doom-") as folder:
        (path := Path(folder) / "new.wad").write_bytes(new_art_wad())
        wads, start = WadStack(path), time.perf_counter()
        added = learn(wads, model, workers=1)
        scores.add(LEARNING, AFTER, "seconds to learn", time.perf_counter() - start)
        both = TexelEmbedding.of(model.embedding.by_hash() | added.by_hash(), model.embedding.colours)
        art = Art(wads)
        pipelines = {
            BEFORE: Pipeline(model, art, False),
            AFTER: config.renderer(model, art, False, both),
        }
        if PainterModel.name in model.networks:
            pipelines[ENCODED] = config.renderer(model, art, False, both)
            pipelines[FITTED] = config.renderer(model, art, False, replace(both, latents=added.latents))
        is_new, is_sprite = ~pipelines[BEFORE].appearance.known, np.array([key[0] == "sprite" for key in art.names])
        clip = []
        for tic, (truth, drawings) in enumerate(
            _walk(config, wads, "NEWART", pipelines, config.scaled(_WALK_TICS, least=14))
        ):
            materials = drawings[BEFORE].gbuffer.pixels["material"]
            for what, which in (("textures", is_new & ~is_sprite), ("sprite", is_new & is_sprite)):
                for row, drawing in drawings.items() if which[materials].sum() >= _MIN_PIXELS else ():
                    scores.add(LEARNING, row, f"psnr, new {what}", metrics.psnr(drawing.frame, truth, which[materials]))
            if tic % _CLIP_EVERY == 0:
                for row, drawing in drawings.items():
                    scores.add(LEARNING, row, "edge energy", metrics.edge_energy(drawing.frame, truth))
                clip.append(sheet({TRUTH: truth} | {row: drawing.frame for row, drawing in drawings.items()}))
        scores.clips["learning: a walk past the new art"] = as_clip(clip, _CLIP_EVERY)
        pipelines = {row: pipelines[row] for row in (BEFORE, AFTER)}
        for _, drawings in _walk(config, wads, "MAP01", pipelines, config.scaled(_WALK_TICS // 4, least=4)):
            is_same = np.array_equal(drawings[BEFORE].frame, drawings[AFTER].frame)
            scores.add(LEARNING, AFTER, "% of old art's frames unchanged", 100 * is_same)
    return scores


def _walk(
    config: EvalConfig, wads: WadStack, name: str, pipelines: dict[str, Pipeline], tics: int
) -> Iterator[tuple[np.ndarray, dict[str, Drawing]]]:
    level, streams = read_level(wads, name), {}
    for row, pipeline in pipelines.items():
        grounding = Grounding.GEOMETRY if row in (ENCODED, FITTED) else Grounding.MATERIALS
        streams[row] = pipeline.open_stream(grounding, sampling=config.sampling)
        streams[row].appearance = pipeline.dreams.cover(level, None)
    with closing(VizdoomEngine(wads, pipelines[BEFORE].art, level)) as engine:
        for tic in range(tics):
            action = Action(forward=1, turn=2.5 * np.cos(tic / 8))
            state = engine.step(action)
            drawings = {row: each.draw([streams[row]], [state], [action])[0] for row, each in pipelines.items()}
            yield engine.reference_frame(), drawings
