import copy
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.decor import Decor
from renderer.appearance.embedding import TexelEmbedding, nearest_codes
from renderer.appearance.palette import Palette
from renderer.models.dreamer.copies import nearest_tile, spectra_of
from renderer.models.dreamer.network import LatentDreamer
from renderer.models.dreamer.patches import match_patches
from renderer.models.folder import Model
from renderer.pipeline import Pipeline
from tests.rooms import DEADLY_FLOOR, room_text, write_rooms
from training.train.exemplars import choose_exemplars
from training.train.textures import Texture

PIXEL_DREAMER = Path(__file__).parents[2] / "stored/format-2.model"


def level_of(tmp_path, **room):
    return read_level(WadStack(write_rooms(tmp_path / "room.wad", room_text(**room))), None)


def test_a_seed_and_the_material_fix_a_tile(pipeline, art):
    wall, other = art.ids["wall", "STARTAN2"], art.ids["wall", "BROWN1"]
    tile = pipeline.dreams.tile(1, wall)
    assert (tile == pipeline.dreams.tile(1, wall)).all()
    assert (tile != pipeline.dreams.tile(2, wall)).mean() > 0.5
    assert (tile != pipeline.dreams.tile(1, other)).mean() > 0.5


@pytest.mark.parametrize("telling", ["SW1BRN1", "BIGDOOR2", "EXITDOOR"])
def test_a_dream_leaves_doors_switches_and_hazards(pipeline, art, tmp_path, telling):
    dreamed = pipeline.dreams.cover(level_of(tmp_path, east=telling, special=DEADLY_FLOOR), 3)

    def is_kept(*name):
        return np.array_equal(dreamed.picture(art.ids[name]), pipeline.appearance.picture(art.ids[name]))

    assert is_kept("wall", telling) and is_kept("flat", "FLOOR4_8")
    assert not is_kept("wall", "STARTAN2") and not is_kept("flat", "CEIL3_5")


def test_tiles_are_dreamed_once_and_a_cut_off_one_again(pipeline, tmp_path, home):
    level, asked = level_of(tmp_path), []

    def progress(materials):
        asked.append(len(materials))
        return materials

    def at_a_new_launch():
        return copy.copy(pipeline.dreams).cover(level, 77, progress)

    first = at_a_new_launch()
    at_a_new_launch()
    next(home.glob("cache/hybrid-doom/dreams/*/77/*")).write_bytes(b"cut")
    again = at_a_new_launch()
    assert asked == [4, 1]
    for material in np.flatnonzero(first.shapes["start"] >= len(pipeline.appearance.codes)):
        assert (first.picture(material) == again.picture(material)).all()


def test_other_art_under_an_old_name_is_unknown_and_so_dreamed(pipeline, tmp_path):
    lumps = [("FF_START", b""), ("FLOOR4_8", bytes([200]) * 4096), ("FF_END", b"")]
    wads = WadStack(write_rooms(tmp_path / "room.wad", room_text(east="NOSUCH"), lumps=lumps))
    own, level = Pipeline(pipeline.model, Art(wads)), read_level(wads, None)
    unknown = [own.art.ids["flat", "FLOOR4_8"], own.art.surface("wall", "NOSUCH")]
    covered = own.dreams.cover(level, None)
    assert not own.appearance.known[unknown].any() and covered.known[unknown].all()
    assert len(np.unique(covered.picture(unknown[0]).reshape(-1, 3), axis=0)) > 3
    assert own.art.missing_from(level) == ["NOSUCH"]


@pytest.mark.parametrize("name", [("wall", "BROWN1"), ("wall", "GRAY5"), ("flat", "CEIL4_1")])
def test_a_dream_keeps_the_colour_of_what_it_replaces(pipeline, art, name):
    real, dreamed = pipeline.appearance.picture(art.ids[name]), pipeline.dreams.tile(5, art.ids[name])
    assert np.abs(real.mean((0, 1)) - dreamed.mean((0, 1))).max() < 4


def test_unknown_surfaces_are_neither_vivid_nor_black(pipeline, art):
    colours = np.array([pipeline.dreams.tile(seed, art.stand_in("flat", "NOSUCH")).mean((0, 1)) for seed in range(8)])
    assert (colours.min(1) > 0.4 * colours.max(1)).all() and colours.mean(1).min() > 35


def test_materials_gets_the_nearest_codes_of_a_tile(pipeline):
    tile = np.random.default_rng(0).integers(256, size=(8, 8, 3), dtype=np.uint8)
    covered = pipeline.appearance.with_tiles({1: tile, 2: tile[::-1]})
    assert (covered.codes[covered.shapes["start"][2] :] == nearest_codes(tile[::-1], covered.colours[0]).ravel()).all()


def test_dreams_prompts_and_figures_are_the_same_with_no_texels(pipeline, tmp_path):
    one_texel = struct.pack("<4hI", 1, 1, 0, 0, 12) + bytes([0, 1, 0, 200, 0, 255])
    lumps = [("SS_START", b""), ("POSSA1", one_texel), ("SS_END", b"")]
    wads = WadStack(write_rooms(tmp_path / "room.wad", room_text(east="NOSUCH"), lumps=lumps))
    art, level, nothing = Art(wads), read_level(wads, None), np.zeros_like(pipeline.model.embedding.colours)
    # Without its checksums it has another identity, so it cannot be given the other's tiles from the cache.
    bare = replace(pipeline.model, embedding=TexelEmbedding.of({}, nothing), checksums={})
    decor = Decor(materials=(("walls", "green marble"),))
    whole, without = (
        dreams.decorate(dreams.cover(level, 4), decor).pictures
        for dreams in (Pipeline(model, art).dreams for model in (pipeline.model, bare))
    )
    assert whole.keys() == without.keys() and all((whole[each] == without[each]).all() for each in whole)
    assert {art.names[each][0] for each in without} == {"wall", "flat", "sprite"}
    assert all(picture.max() > 20 for picture in without.values())
    red, green, blue = without[art.spares[0]].mean((0, 1))
    assert green > 2 * max(red, blue)


def test_a_stored_model_with_no_painter_dreams_as_it_did(art):
    pipeline, wall = Pipeline(Model.load(PIXEL_DREAMER), art), art.ids["wall", "STARTAN2"]
    codebook = pipeline.appearance.colours[0]
    then = codebook[np.load(PIXEL_DREAMER / "dreamed.npy")]  # by the release that saved it
    assert np.abs(codebook[nearest_codes(pipeline.dreams.tile(3, wall), codebook)].astype(int) - then).mean() < 1
    prompted = pipeline.dreams.decorate(pipeline.appearance, Decor(materials=(("walls", "red brick"),)))
    red, green, blue = prompted.picture(art.spares[0]).mean((0, 1))
    assert red > 2 * max(green, blue)


def test_a_pattern_keeps_its_layout_and_takes_its_exemplars_texels():
    grain = 0.04 * (torch.arange(64) % 2 - 0.5)[:, None].expand(64, 3)  # from column to column
    exemplar, pattern = torch.full((2, 64, 64, 3), 0.4)
    exemplar[20:22], pattern[[63, 0, 40, 41]] = 0.1, 0.2
    matched = match_patches(pattern, exemplar + grain)
    assert (matched.mean((1, 2)) < 0.15).nonzero().flatten().tolist() == [0, 40, 41, 63]
    assert matched.diff(dim=1).abs().mean() > 0.03


def test_exemplars_are_even_and_unlike_each_other():
    rock, gravel, signed = np.random.default_rng(0).integers(80, 120, (3, 64, 64, 1), np.uint8).repeat(3, 3)
    signed[24:40, 24:40] += np.array([40, 0, 0], np.uint8)
    tiles, _ = choose_exemplars([Texture(1, each, False) for each in (signed, rock, rock + 1, gravel)])
    assert len(tiles) == 3 and (tiles[-1] == signed).all()


def test_a_dream_that_copies_an_exemplar_is_drawn_again(pipeline, art, monkeypatch):
    dreamer, random = LatentDreamer(exemplar_count=1), np.random.default_rng(0)
    dreamer.codebook[:] = torch.arange(256)[:, None]
    dreamer.exemplar_codes[:] = torch.from_numpy(random.integers(256, size=(64, 64)))
    drawn = [np.roll(dreamer.exemplars(0), 5, 0)[:, ::-1] / 255, random.random((64, 64, 3))]
    monkeypatch.setattr(dreamer, "sample", lambda *_: torch.from_numpy(drawn.pop(0)))
    tile = Pipeline(replace(pipeline.model, dreamer=dreamer), art).dreams.tile(1, art.ids["wall", "BROWN1"])
    assert not drawn and nearest_tile(tile, spectra_of(dreamer.exemplars()))[0] < 0.2


def test_a_material_is_dreamed_from_exemplars_of_like_colours_but_not_from_itself():
    examples, random = torch.zeros(30, 13), np.random.default_rng(0)
    examples[:, :3], examples[:, 3], examples[:, -1] = 0.2 + torch.arange(30)[:, None] / 50, 0.05, torch.arange(30)
    palette = Palette(torch.tensor([7]), examples[:1, :3], examples, are_exemplars=True)
    assert {int(palette.statistics(0, 7, "wall", random)[-1]) for _ in range(60)} == {1, 2, 3, 4, 5, 6}
