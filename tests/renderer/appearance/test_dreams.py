import numpy as np
import pytest

from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from renderer.pipeline import Pipeline
from tests.rooms import DEADLY_FLOOR, room_text, write_rooms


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

    first = pipeline.dreams.cover(level, 77, progress)
    pipeline.dreams.cover(level, 77, progress)
    next(home.glob("cache/hybrid-doom/dreams/*/77/*")).write_bytes(b"cut")
    again = pipeline.dreams.cover(level, 77, progress)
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
