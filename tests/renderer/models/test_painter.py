from dataclasses import replace

import numpy as np
import pytest
import torch

from hybrid import Action, Game
from logic.world.edits import Edit
from renderer.appearance.embedding import TexelEmbedding
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Tic
from renderer.gbuffer.pixels import PixelClass
from renderer.models.layout import SHIPPED
from renderer.models.painter.cells import Cells
from renderer.models.painter.conditions import noise_offset
from renderer.models.painter.fused import FusedPainter
from renderer.models.painter.model import PainterModel
from renderer.models.painter.network import Painter
from renderer.models.sampling import Sampling
from renderer.stream import predict_frame
from training.evaluation.bar_reader import BarReader
from training.evaluation.metrics import edge_energy, psnr

WALK = Action(forward=1, turn=2, attack=True)


def draw(pipeline, stream, state):
    return pipeline.draw([stream], [state], [WALK])[0].frame


def test_it_holds_at_most_four_million_numbers_in_six_mebibytes(pipeline):
    assert sum(each.numel() for each in pipeline.model.others["painter"].state_dict().values()) <= 4_000_000
    assert sum(path.stat().st_size for path in (SHIPPED / "painter").iterdir()) <= 6 << 20


def test_it_draws_the_same_game_with_the_texel_table_removed(pipeline, wads, tmp_path):
    def play(model):
        with Game(model=model, grounding="geometry") as game:
            frames = [game.step(WALK) for _ in range(12)]
            assert (
                psnr(frames[-1], game.reference_frame()) > 27 and edge_energy(frames[-1], game.reference_frame()) > 0.8
            )
            assert BarReader(wads).read(frames[-1])["ammo"] == str(game.state.player.ammo["bullets"]) == "49"
            game.edit(
                {"set": "look", "to": "night"},
                {"light": "lamp", "x": game.state.player.x + 40, "y": game.state.player.y, "z": 40},
            )
            game.camera = "third"
            return [*frames, game.step(WALK), game.stream.open_preview()(game.state)]

    replace(pipeline.model, embedding=TexelEmbedding.of({}, 0 * pipeline.model.embedding.colours)).save(tmp_path)
    assert np.array_equal(play(tmp_path), play(None))


def test_it_inherits_no_frame_from_materials(pipeline, native):
    engine, (turned, fresh) = native("MAP01"), map(pipeline.open_stream, (Grounding.MATERIALS, Grounding.GEOMETRY))
    draw(pipeline, turned, engine.state)
    turned.grounding = Grounding.GEOMETRY
    state = engine.step(WALK)
    assert np.array_equal(draw(pipeline, turned, state), draw(pipeline, fresh, state))


def test_a_texel_has_the_same_noise_from_every_pose_and_other_noise_from_another_seed(pipeline, native):
    engine, materials = native("MAP01"), pipeline.frame_models[Grounding.GEOMETRY].own_pictures()

    def noise_by_wall_texel(state, seed):
        gbuffer = pipeline.gbuffer(state)
        noise = FusedPainter.starting_noise(gbuffer, materials, noise_offset(seed))[1].numpy()
        walls = gbuffer.pixels["kind"] == PixelClass.WALL
        return dict(zip(gbuffer.pixels[walls][["material", "u", "v"]].tolist(), noise[walls, 0].tolist(), strict=True))

    first, other_seed = (noise_by_wall_texel(engine.state, seed) for seed in (0, 1))
    moved = noise_by_wall_texel([engine.step(WALK) for _ in range(6)][-1], 0)
    shared = first.keys() & moved.keys()
    assert len(shared) > 1000 and all(first[texel] == moved[texel] != other_seed[texel] for texel in shared)


def test_it_remembers_nothing_of_its_own_and_draws_a_place_as_it_did_before(pipeline, native):
    engine, stream = native("MAP01"), pipeline.open_stream(Grounding.GEOMETRY)
    start = engine.state
    first = [draw(pipeline, stream, start) for _ in range(6)][-1]
    for _ in range(20):
        draw(pipeline, stream, engine.step(WALK))
    assert psnr([draw(pipeline, stream, start) for _ in range(6)][-1], first) == 50 and stream.memory.is_empty


def test_it_has_the_detail_of_real_frames_again_from_another_pose(pipeline, start):
    engine, turn = start(), Action(turn=3)
    remembering, forgetting = (pipeline.open_stream(Grounding.GEOMETRY, memory=memory) for memory in (True, False))
    for _ in range(10):
        state = engine.step(turn)
        remembering.show(engine.reference_frame(), Tic(state, turn, pipeline.gbuffer(state)))
    remembering.history.clear()
    for _ in range(8):
        state = engine.step(Action(forward=1, turn=-2))
    with_memory, without = (
        psnr(draw(pipeline, each, state), engine.reference_frame()) for each in (remembering, forgetting)
    )
    assert with_memory > without + 2


def test_a_coarse_memory_does_not_blur_what_the_grids_know(pipeline, native):
    state, stream = native("MAP01").state, pipeline.open_stream(Grounding.GEOMETRY)
    gbuffer = pipeline.gbuffer(state)
    stream.memory.remember(np.full((240, 320, 3), 90, np.uint8), gbuffer)
    drawing = predict_frame(stream, Tic(state, WALK, gbuffer))
    sharp, coarse = (drawing.frame[drawing.conditions["remembered"][..., 0] == scale] for scale in (128, 255))
    assert abs(sharp - 90.0).mean() < abs(coarse - 90.0).mean() / 2


@pytest.mark.parametrize("steps", [1, 3])
def test_the_painter_that_plays_is_the_one_that_trains(pipeline, native, steps):
    """With a flash, a spectre, history and memory, so that every input and gate is in use."""

    class InTorch(Painter):
        """A subclass is never run as its parent's kernels."""

    engine, network = native("MAP01"), pipeline.model.others["painter"]
    engine.edit([Edit(spawn="spectre", x=engine.state.player.x + 90, y=engine.state.player.y)])
    (twin := InTorch.from_config(network.config)).load_state_dict(network.state_dict())
    models, frames = (pipeline.frame_models[Grounding.GEOMETRY], PainterModel(twin, pipeline.art)), []
    before, after = engine.state, engine.step(WALK)
    real = draw(pipeline, pipeline.open_stream(Grounding.MATERIALS), before)
    for model in models:
        stream = pipeline.open_stream(Grounding.GEOMETRY, sampling=Sampling(steps), own_model=model)
        stream.show(real, Tic(before, WALK, pipeline.gbuffer(before)))
        states = after, replace(after, player=replace(after.player, hurt=20))
        frames.append([predict_frame(stream, Tic(each, WALK, pipeline.gbuffer(each))).frame for each in states])
    assert [model.path for model in models] == ["Painter as numba kernels", "InTorch as torch on cpu"]
    assert abs(np.subtract(*frames, dtype=int)).max() <= 1
    assert frames[0][1][..., 0].mean() > frames[0][0][..., 0].mean() + 30


def test_it_encodes_art_that_it_never_learned(pipeline, native):
    state, stream = native("MAP01").state, pipeline.open_stream(Grounding.GEOMETRY)
    pixels = pipeline.gbuffer(state).pixels
    wall = np.bincount(pixels["material"][pixels["kind"] == PixelClass.WALL]).argmax()
    red_and_blue = np.array([[[200, 0, 0], [0, 0, 200]]], np.uint8).repeat(32, 1).repeat(64, 0)
    stream.appearance = stream.appearance.with_tiles({wall: red_and_blue})
    frame, is_left = draw(pipeline, stream, state), pixels["u"] % 64 < 32
    assert [frame[(pixels["material"] == wall) & half].mean(0).argmax() for half in (is_left, ~is_left)] == [0, 2]


def test_cells_that_are_alike_share_a_latent_and_empty_ones_take_none():
    picture, mask = np.zeros((8, 28, 3), np.uint8), np.ones((8, 28), bool)
    picture[:, 8:16], mask[:, 24:] = 200, False
    cells = Cells.of([(picture, mask, 8)])
    assert cells.grids.tolist() == [1, 2, 1, 0] and cells.shapes.tolist() == [[28, 8, 8]]
    with torch.no_grad():
        assert cells.encode(Painter())[1:, :3].tolist() == [[-127] * 3, [round((200 / 127.5 - 1) * 127)] * 3]
