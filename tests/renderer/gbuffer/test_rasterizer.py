import copy
from dataclasses import replace

import numpy as np
import pytest

from logic.bots.explorer import Explorer
from logic.engines.native.engine import NativeEngine
from logic.io.errors import UserError
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from logic.world.action import Action
from renderer.conditions.vector_fields import is_plain
from renderer.gbuffer.pixels import PixelClass
from renderer.gbuffer.rasterizer import Rasterizer
from tests.rooms import room_text, write_rooms
from training.evaluation.baselines import WadTexturer


def test_the_guide_puts_vizdooms_texel_under_most_pixels(start, wads, art):
    engine, explorer, painter, rasterizer = start(), Explorer(2), WadTexturer(wads, art), Rasterizer(art, animate=False)
    hits, counts = np.zeros((2, len(PixelClass)))
    for _ in range(300):
        if is_plain(engine.step(explorer.act(engine.state)).player):
            gbuffer = rasterizer.draw(engine.state)
            is_same = (painter.paint(gbuffer) == engine.reference_frame()).all(2)
            hits += np.bincount(gbuffer.pixels["kind"].ravel(), is_same.ravel(), len(PixelClass))
            counts += np.bincount(gbuffer.pixels["kind"].ravel(), minlength=len(PixelClass))
    shares = {kind.name: hits[kind] / counts[kind] for kind in PixelClass if counts[kind]}
    assert min(shares.values()) > 0.7 and len(shares) >= 6, shares


def test_depth_and_normal_are_those_of_the_room(start, art):
    pixels = Rasterizer(art).draw(start(room=room_text()).state).pixels
    wall, floor = pixels[100, 160], pixels[200, 20]
    assert (wall["kind"], wall["normal_x"], wall["normal_z"]) == (PixelClass.WALL, -127, 0)
    assert wall["depth"] == pytest.approx(256, abs=0.1)
    assert (floor["kind"], floor["normal_z"]) == (PixelClass.FLOOR, 127)
    assert floor["depth"] == pytest.approx(41 * 192 / (200.5 - 104), abs=0.5)


def test_liquids_cycle_walls_scroll_and_switches_flip(start, art):
    room = room_text(floor="NUKAGE1", east="SW1BRN1").replace("special = 243;", "special = 100; arg0 = 64;")
    state, rasterizer = start(room=room).state, Rasterizer(art)
    first, later = (rasterizer.draw(replace(state, clock=clock)).pixels for clock in (0, 8))
    assert [art.names[each[200, 20]["material"]][1] for each in (first, later)] == ["NUKAGE1", "NUKAGE2"]
    assert later[100, 160]["u"] - first[100, 160]["u"] == 8
    assert art.names[rasterizer.draw(replace(state, switches=(2,))).pixels[100, 160]["material"]][1] == "SW2BRN1"


def test_an_invisible_players_weapon_has_the_room_behind_it(start, art):
    gbuffer = Rasterizer(art).draw(start(room=room_text()).step(Action(), ["give blursphere"]))
    weapon = gbuffer.pixels["kind"] == PixelClass.WEAPON
    assert weapon.any() and gbuffer.pixels["style"][weapon].all()
    assert (gbuffer.behind["kind"][weapon] == PixelClass.FLOOR).all()


def test_a_wall_behind_hundreds_of_lines_is_drawn(art, tmp_path):
    parts = [room_text(size=1024), "sidedef { sector = 0; }"]
    for number in range(400):
        parts += [f"vertex {{ x = {100 + 2 * number}.0; y = {y}.0; }}" for y in (-50, 50)]
        ends = f"v1 = {4 + 2 * number}; v2 = {5 + 2 * number};"
        parts.append(f"linedef {{ {ends} sidefront = 4; sideback = 4; twosided = true; }}")
    level = read_level(WadStack(write_rooms(tmp_path / "lines.wad", "\n".join(parts))), None)
    wall = Rasterizer(art).draw(NativeEngine(art, level).state).pixels[100, 160]
    assert wall["kind"] == PixelClass.WALL and wall["depth"] == pytest.approx(1024, abs=0.1)


def test_more_materials_than_a_guide_can_number_are_refused(art):
    many = copy.copy(art)
    many.names = art.names[:1] * 32_769
    with pytest.raises(UserError, match="32,769 materials, and at most 32,768"):
        Rasterizer(many)
