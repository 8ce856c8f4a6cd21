from dataclasses import replace

import numpy as np
import pytest

from logic.world.action import Action
from logic.world.state import Sector, Table
from renderer.appearance.memory import SurfaceMemory
from renderer.conditions.pixel_fields import STANDARD
from renderer.gbuffer.pixels import PixelClass
from tests.rooms import IMP, room_text
from training.evaluation.baselines import WadTexturer, mosaic
from training.evaluation.metrics import psnr


@pytest.fixture
def recall(pipeline):
    def recall(memory, state):
        gbuffer, out = pipeline.rasterizer.draw(state), np.zeros((240, 320, STANDARD.channels), np.uint8)
        memory.recall(gbuffer, out, pipeline.appearance.relight)
        return out[..., STANDARD["lit"]], out[..., STANDARD["known"].start] > 0, gbuffer

    return recall


def remembering(pipeline, engine, memory=None):
    memory = memory or SurfaceMemory(pipeline.art)
    memory.remember(engine.reference_frame(), pipeline.rasterizer.draw(engine.state))
    return memory


def with_sector(state, **changes):
    sectors = state.sectors.columns.copy()
    for name, value in changes.items():
        sectors[name] = value
    return replace(state, sectors=Table(sectors, Sector))


def test_a_wall_comes_back_from_another_place_and_angle(pipeline, start, recall):
    engine = start(room=room_text(size=128))
    memory = remembering(pipeline, engine)
    for _ in range(12):
        engine.step(Action(strafe=1, turn=2))
    picture, known, _ = recall(memory, engine.state)
    truth = engine.reference_frame()
    assert known[:208].mean() > 0.5
    assert psnr(picture, truth, known) > psnr(mosaic(truth), truth, known) + 1


def test_it_holds_no_actors(pipeline, start, recall):
    engine = start(room=room_text([(IMP, 90, 0)]), setup=["notarget"])
    gbuffer = pipeline.rasterizer.draw(engine.state)
    frame = np.where((gbuffer.pixels["kind"] == PixelClass.ACTOR)[..., None], [255, 0, 255], 40).astype(np.uint8)
    (memory := SurfaceMemory(pipeline.art)).remember(frame, gbuffer)
    empty = replace(engine.state, actors=Table(engine.state.actors.columns[:0], Sector))
    picture, known, _ = recall(memory, empty)
    assert known.any() and (picture[..., 0] == picture[..., 1]).all()


@pytest.mark.parametrize("change", [{"light": 150}, {"ceiling": 100.0}, {"floor": -20.0}])
def test_it_follows_light_and_moving_surfaces(pipeline, start, recall, wads, art, change):
    engine = start(room=room_text(size=128))
    picture, known, gbuffer = recall(remembering(pipeline, engine), with_sector(engine.state, **change))
    truth = WadTexturer(wads, art).paint(gbuffer)
    assert known[:208].mean() > 0.6
    assert psnr(picture, truth, known) > psnr(engine.reference_frame(), truth, known) + 1


def test_a_surface_with_another_material_is_forgotten(pipeline, start, recall):
    engine = start(room=room_text(east="SW1BRN1"))
    memory = remembering(pipeline, engine)
    assert recall(memory, engine.state)[1][100, 160]
    assert not recall(memory, replace(engine.state, switches=(2,)))[1][100, 160]


def test_a_full_memory_keeps_its_size_and_the_latest_view(pipeline, start, recall):
    engine, memory = start(), SurfaceMemory(pipeline.art, 4096)
    for _ in range(60):
        engine.step(Action(forward=1, turn=6))
        remembering(pipeline, engine, memory)
    _, known, gbuffer = recall(memory, engine.state)
    assert 4000 < len(memory.export()["keys"]) <= 4096
    assert known[gbuffer.pixels["kind"] < PixelClass.ACTOR].mean() > 0.9


def test_real_looks_are_averaged_and_a_dim_one_counts_for_less(pipeline, start):
    state, memory = start(room=room_text(size=128)).state, SurfaceMemory(pipeline.art)
    gbuffer, weapon = pipeline.rasterizer.draw(state), np.s_[190, 160]

    def show(colour, shade):
        (pixels := gbuffer.pixels.copy())["shade"] = shade
        memory.remember(np.full((240, 320, 3), colour, np.uint8), replace(gbuffer, pixels=pixels), real=True)
        out = np.zeros((240, 320, STANDARD.channels), np.uint8)
        memory.recall(gbuffer, out, pipeline.appearance.relight)
        return out[weapon][STANDARD["unlit"].start]

    assert gbuffer.pixels["kind"][weapon] == PixelClass.WEAPON
    assert [show(colour, 0) for colour in (200, 100, 150)] == pytest.approx([200, 150, 150], abs=4)
    assert show(0, 16) == pytest.approx(150 * 3 / 3.25, abs=5)  # half the light, and so a quarter of the weight
