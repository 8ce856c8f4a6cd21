"""These need the `plans` extra, which has an environment of its own: `make test-plans`."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from hybrid import Game, UserError
from hybrid.worlds import generate, rooms_in
from logic.check.exits import find_exit
from logic.check.report import report_on, starting_world
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from tests.plans.drawings import ROOMS, as_scan, flat


@pytest.fixture(scope="module")
def rooms():
    return rooms_in(flat())


def test_each_drawn_room_is_found(rooms):
    rows, columns = np.nonzero(rooms)
    inside = rooms[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1][::-1]
    found = [inside[round(y * len(inside)), round(x * inside.shape[1])] for x, y in ROOMS]
    assert found == [1, 2, 3, 4, 5] and rooms.max() == 5


def transparent():
    picture = Image.new("RGBA", flat().size)
    picture.putalpha(ImageOps.invert(flat().convert("L")))
    return picture


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("plan.png", flat),
        ("plan.JPG", flat),
        ("clear.png", transparent),
        ("scan.jpg", lambda: as_scan(flat())),
        ("blueprint.png", lambda: ImageOps.colorize(flat().convert("L"), "white", "navy")),
        ("large.png", lambda: flat().resize((3200, 2400)).filter(ImageFilter.GaussianBlur(2))),
    ],
)
def test_a_plan_gives_the_same_rooms_however_it_was_saved(rooms, tmp_path, name, draw):
    draw().save(tmp_path / name, quality=60)
    found = rooms_in(tmp_path / name)
    assert found.max() == rooms.max()
    found = np.asarray(Image.fromarray(found).resize(rooms.shape[::-1], Image.Resampling.NEAREST))
    for room in range(1, rooms.max() + 1):
        assert ((found == room) & (rooms == room)).sum() > 0.85 * ((found == room) | (rooms == room)).sum()


def test_a_plan_is_a_closed_level_that_can_be_finished(art, tmp_path):
    wad = generate(tmp_path / "flat.wad", "a mansion with two imps", plan=as_scan(flat()))
    world = starting_world(art, read_level(WadStack(wad), None))
    report = report_on(world, find_exit(world))
    assert report.exit == "reachable" and not report.has_faults
    with Game(wad=wad) as game:
        assert sum(actor.monster for actor in game.state.actors) == 2


@pytest.mark.parametrize(
    "blank", [Image.new("RGB", (400, 300), "white"), as_scan(Image.new("RGB", (400, 300), "white"))]
)
def test_a_blank_picture_is_refused(tmp_path, blank):
    blank.save(tmp_path / "blank.png")
    with pytest.raises(UserError, match="blank.png: No lines were found"):
        generate(tmp_path / "out.wad", plan=tmp_path / "blank.png")
    assert not (tmp_path / "out.wad").exists()


def test_lines_that_close_no_room_are_refused():
    picture = Image.new("RGB", (400, 300), "white")
    ImageDraw.Draw(picture).line((20, 20, 380, 280), "black", 4)
    with pytest.raises(UserError, match="0 rooms were found"):
        rooms_in(picture)
