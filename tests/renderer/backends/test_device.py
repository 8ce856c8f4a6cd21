"""The CUDA path's tensor code against the CPU's kernels. It runs on CUDA where there is one."""

import copy

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode

from logic.world.action import Action
from logic.world.edits import Edit
from renderer.backends.torch import batch
from renderer.backends.torch.drawer import DeviceDrawer
from renderer.conditions.channels import REMEMBERED
from renderer.conditions.grounding import Grounding
from renderer.models.blend.sampler import Sampler
from renderer.models.folder import Model
from renderer.pipeline import Pipeline
from training.evaluation.metrics import psnr

WALK = Action(forward=1, turn=2.5, attack=True)


@pytest.fixture
def resident(pipeline):
    def resident(precision=torch.float32):
        other = Pipeline(Model.load(device="cuda"), pipeline.art) if torch.cuda.is_available() else copy.copy(pipeline)
        other.on_device = DeviceDrawer(other.rasterizer, other.appearance, precision)
        return other

    return resident


@pytest.fixture
def engine(native):
    engine = native("MAP01")
    player = engine.state.player
    engine.edit(
        [Edit(spawn="spectre", x=player.x + 90, y=player.y), Edit(spawn="doomimp", x=player.x + 110, y=player.y + 50)]
    )
    return engine


def play(pipelines, levels, engine, tics, change=lambda stream: None, action=WALK):
    """For each tic and level, the drawing of each pipeline; and the streams."""
    streams = [[each.open_stream(level, seed) for seed, level in enumerate(levels)] for each in pipelines]
    for stream in sum(streams, []):
        change(stream)
    pairs = []
    for _ in range(tics):
        given = [engine.step(action)] * len(levels), [action] * len(levels)
        pairs += zip(*(each.draw(own, *given) for each, own in zip(pipelines, streams, strict=True)), strict=True)
    return pairs, streams


def assert_alike(pairs):
    for one, other in pairs:
        assert np.array_equal(one.conditions.vector, other.conditions.vector)
        assert (np.abs(one.conditions.pixels.astype(int) - other.conditions.pixels) > 2).mean((0, 1)).max() < 0.01
        assert psnr(one.frame, other.frame) > 45 and psnr(one.frame[::-1], other.frame[::-1]) > 45


def test_a_batch_of_every_level_is_drawn_repaired_and_remembered_as_the_kernels_do(pipeline, resident, engine):
    pairs, streams = play([pipeline, resident()], list(Grounding), engine, 3, action=Action(forward=1, turn=6))
    assert_alike(pairs)
    assert pairs[-2][1].conditions.pixels[..., REMEMBERED].mean() > 100
    assert [each.tally for each in streams[0]] == [each.tally for each in streams[1]]
    ours, theirs = (set(each[Grounding.GEOMETRY].export()["memory/keys"]) for each in streams)
    assert len(ours ^ theirs) < 0.01 * len(ours)


def test_half_precision_draws_the_same_picture(pipeline, resident, engine):
    assert_alike(play([pipeline, resident(torch.float16)], [Grounding.MATERIALS], engine, 2)[0])


def test_several_steps_and_dreams_are_drawn_alike(pipeline, resident, engine):
    both, wall = [copy.copy(pipeline), resident()], pipeline.rasterizer.draw(engine.state).pixels["material"][100, 5]
    for each in both:
        each.sampler = Sampler(each.model.denoiser, 3)

    def dream(stream):
        stream.appearance = stream.appearance.with_tiles(
            {wall: stream.random.integers(256, size=(8, 8), dtype=np.uint8)}
        )

    assert_alike(play(both, [Grounding.MATERIALS] * 2, engine, 1, dream)[0])


def test_a_surface_with_no_appearance_wakes_the_memory(pipeline, resident, engine):
    def hide(stream):
        stream.appearance = stream.appearance.hiding(np.array([space == "flat" for space, _ in pipeline.art.names]))

    pairs, _ = play([pipeline, resident()], [Grounding.MATERIALS], engine, 2, hide)
    assert_alike(pairs)
    assert pairs[-1][1].conditions.pixels[..., REMEMBERED].any()


def test_a_stale_counter_is_redrawn_and_a_lost_picture_gets_a_strike(pipeline, resident, engine):
    while engine.step(Action()).tic < 6:
        pass
    state = engine.state
    drawing = pipeline.draw([pipeline.open_stream(Grounding.MATERIALS)], [state], [Action()])[0]
    drawing.frame[:208] = drawing.frame[:208][::-1, ::-1].copy()
    engine.edit([Edit(set="player.health", to=37)])

    def mislead(stream):
        stream.show(drawing.frame, state, Action(), drawing.gbuffer)

    pairs, ((ours,), (theirs,)) = play([pipeline, resident()], [Grounding.STATE], engine, 1, mislead, Action())
    assert_alike(pairs)
    assert ours.tally == theirs.tally and ours.tally.repairs and ours.tally.strikes


class NoHostTraffic(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        assert not any(name in str(function) for name in ("_local_scalar", "nonzero", "lift_fresh", "masked_select"))
        if "index" in str(function) and isinstance(args[1], list | tuple):
            assert all(each is None or each.dtype != torch.bool for each in args[1])
        return function(*args, **kwargs or {})


@pytest.mark.skipif(torch.cuda.is_available(), reason="the other tests replay a real graph")
def test_a_frame_can_be_recorded_once_and_replayed(pipeline, resident, engine, monkeypatch):
    """As in a CUDA graph, no Python runs again, and nothing may pass between the device and the host."""

    def as_graph(work, device):
        work()
        with NoHostTraffic():
            work()
        with torch.inference_mode(False), torch.no_grad():
            return make_fx(lambda: work())()

    monkeypatch.setattr(batch, "as_graph", as_graph)
    monkeypatch.setattr(DeviceDrawer, "draw", torch.no_grad()(DeviceDrawer.draw.__wrapped__))
    assert_alike(play([pipeline, resident()], [Grounding.GEOMETRY], engine, 3)[0])
