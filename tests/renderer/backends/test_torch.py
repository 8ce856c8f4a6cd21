"""The torch backend against the numba backend. It runs on CUDA where there is one."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode

from logic.world.action import Action
from logic.world.edits import Edit
from renderer.appearance.prompts import PicturePrompts
from renderer.backends.torch import backend, graph
from renderer.backends.torch.backend import TorchBackend
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Tic
from renderer.conditions.spec import ConditionSpec, Field
from renderer.models.blend.fused import FusedDenoiser
from renderer.models.blend.model import BlendModel
from renderer.models.folder import Model
from renderer.models.frame_model import FrameModel
from renderer.models.sampling import Sampling
from renderer.pipeline import Pipeline
from renderer.stream import CPU
from training.evaluation.metrics import psnr

WALK = Action(forward=1, turn=2.5, attack=True)


@pytest.fixture
def resident(blend):
    """Makes a twin of a pipeline that draws on the torch backend."""

    def resident(precision=torch.float32, like=blend):
        other = copy.copy(like)
        if torch.cuda.is_available():
            loaded = Model.load(device="cuda")
            other = Pipeline(
                replace(loaded, levels=like.model.levels, others=like.model.others and loaded.others), like.art
            )
        other.backends = [TorchBackend(other.art, other.appearance, other.model.device, precision), CPU]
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


def play(pipelines, levels, engine, tics, change=lambda stream: None, action=WALK, **settings):
    """For each tic and level, the drawing of each pipeline; and the streams."""
    streams = [[each.open_stream(level, seed, **settings) for seed, level in enumerate(levels)] for each in pipelines]
    for stream in sum(streams, []):
        change(stream)
    pairs = []
    for _ in range(tics):
        given = [engine.step(action)] * len(levels), [action] * len(levels)
        pairs += zip(*(each.draw(own, *given) for each, own in zip(pipelines, streams, strict=True)), strict=True)
    return pairs, streams


def assert_alike(pairs):
    assert pairs
    for one, other in pairs:
        assert one.path.startswith("numba backend") and other.path.startswith("torch backend")
        assert np.array_equal(one.conditions.vector, other.conditions.vector)
        differs = np.abs(one.conditions.pixels.astype(int) - other.conditions.pixels) > 2
        assert differs.mean((0, 1)).max(initial=0) < 0.01
        assert psnr(one.frame, other.frame) > 45 and psnr(one.frame[::-1], other.frame[::-1]) > 45


def test_a_batch_of_every_level_is_drawn_repaired_and_remembered_as_the_kernels_do(
    blend, resident, engine, monkeypatch
):
    # Both sides multiply in float32, or a glyph on the edge of being worn would be counted by only one of them.
    monkeypatch.setattr(FusedDenoiser.__init__, "__defaults__", (np.float32,))
    monkeypatch.setattr(FusedDenoiser, "is_stale", lambda _: True)
    pairs, streams = play([blend, resident()], list(Grounding), engine, 3, action=Action(forward=1, turn=6))
    assert_alike(pairs)
    assert pairs[-2][1].conditions["remembered"].mean() > 100
    assert [each.export()["tally"] for each in streams[0]] == [each.export()["tally"] for each in streams[1]]
    ours, theirs = (set(each[Grounding.GEOMETRY].export()["memory/keys"]) for each in streams)
    assert len(ours ^ theirs) < 0.01 * len(ours)


def test_half_precision_draws_the_same_picture(blend, resident, engine):
    assert_alike(play([blend, resident(torch.float16)], [Grounding.MATERIALS], engine, 2)[0])


def test_several_steps_and_dreams_are_drawn_alike(blend, resident, engine):
    wall = blend.rasterizer.draw(engine.state).pixels["material"][100, 5]

    def dream(stream):
        stream.appearance = stream.appearance.with_tiles(
            {wall: stream.random.integers(256, size=(8, 8, 3), dtype=np.uint8)}
        )

    assert_alike(play([blend, resident()], [Grounding.MATERIALS] * 2, engine, 1, dream, sampling=Sampling(3))[0])


def test_picture_prompts_are_drawn_alike(blend, resident, engine):
    materials = np.unique(blend.rasterizer.draw(engine.state).pixels["material"])[1::2].astype(np.int64)
    texels = int((blend.art.shapes["width"] * blend.art.shapes["height"])[materials].sum())

    def prompt(stream):
        codes, residuals = stream.random.integers(256, size=texels), stream.random.integers(-60, 60, (texels, 3))
        prompts = PicturePrompts(
            materials, codes.astype(np.uint8), residuals.astype(np.int8), ~blend.appearance.colours
        )
        stream.appearance = stream.appearance.with_prompts(prompts)

    assert_alike(play([blend, resident()], [Grounding.MATERIALS] * 2, engine, 1, prompt)[0])


def test_a_surface_with_no_appearance_wakes_the_memory(blend, resident, engine):
    def hide(stream):
        stream.appearance = stream.appearance.hiding(np.array([space == "flat" for space, _ in blend.art.names]))

    pairs, _ = play([blend, resident()], [Grounding.MATERIALS], engine, 2, hide)
    assert_alike(pairs)
    assert pairs[-1][1].conditions["remembered"].any()


def test_a_stale_counter_is_redrawn_and_a_lost_picture_fails_its_check(blend, resident, engine):
    while engine.step(Action()).tic < 6:
        pass
    state = engine.state
    drawing = blend.draw([blend.open_stream(Grounding.MATERIALS)], [state], [Action()])[0]
    drawing.frame[:208] = drawing.frame[:208][::-1, ::-1].copy()
    engine.edit([Edit(set="player.health", to=37)])

    def mislead(stream):
        stream.show(drawing.frame, Tic(state, Action(), drawing.gbuffer))

    pairs, ((ours,), (theirs,)) = play([blend, resident()], [Grounding.STATE], engine, 1, mislead, Action())
    assert_alike(pairs)
    assert ours.repairs == theirs.repairs > 0 and ours.failed_checks == theirs.failed_checks == 1


@pytest.mark.parametrize(("precision", "steps"), [(torch.float16, 1), (torch.float32, 2)])
def test_the_latent_model_draws_both_its_levels_alike(pipeline, resident, engine, precision, steps):
    levels = [Grounding.HISTORY, Grounding.STATE, Grounding.STATE]
    pairs, _ = play([pipeline, resident(precision, pipeline)], levels, engine, 3, sampling=Sampling(steps))
    assert all(other.path.startswith("torch backend") for _, other in pairs)
    assert min(psnr(one.frame, other.frame) for one, other in pairs) > 40


@pytest.mark.parametrize(("precision", "steps"), [(torch.float16, 1), (torch.float32, 2)])
def test_the_painter_draws_its_dreams_and_what_it_was_shown_as_its_kernels_do(
    pipeline, resident, engine, precision, steps
):
    state = engine.state
    gbuffer, dream = pipeline.gbuffer(state), np.indices((64, 64, 3)).sum(0).astype(np.uint8)

    def prepare(stream):
        if stream.seed:  # one game of the two
            stream.appearance = stream.appearance.with_tiles({gbuffer.pixels["material"][100, 5]: dream})
            stream.show(np.full((240, 320, 3), 90, np.uint8), Tic(state, Action(), gbuffer))

    both = [pipeline, resident(precision, pipeline)]
    pairs, _ = play(both, [Grounding.GEOMETRY] * 2, engine, 2, prepare, sampling=Sampling(steps))
    assert_alike(pairs)
    assert "painter" in pairs[-1][1].path and pairs[-1][1].conditions["remembered"].any()


def test_a_subclass_is_never_drawn_as_its_parent(blend, resident, engine):
    class Inverted(BlendModel):
        def predict(self, requests, conditions):
            return [255 - frame for frame in super().predict(requests, conditions)]

    other = resident()
    streams = [
        other.open_stream(Grounding.MATERIALS, 0, False, own_model=kind(other.model.denoiser))
        for kind in (BlendModel, Inverted)
    ]
    plain, inverted = other.draw(streams, [engine.state] * 2, [Action()] * 2)
    assert (
        plain.path.startswith("torch")
        and inverted.path.startswith("numba")
        and psnr(255 - inverted.frame, plain.frame) > 45
    )


def test_a_new_pixel_field_is_computed_on_each_backend(blend, resident, engine):
    class Echo(FrameModel):
        """It draws its one field, as its own `DeviceNetwork` too."""

        on_host, on_device = (
            lambda request: request.tic.gbuffer.pixels["u"][..., None] % 256,
            lambda gbuffers: gbuffers.u % 256,
        )
        spec = ConditionSpec((Field("across", 1, Grounding.GEOMETRY, "gbuffer", on_host, on_device),))

        def predict(self, requests, conditions):
            return [each["across"].repeat(3, 2) for each in conditions]

        def device_network(self, requests, precision):
            return self

        def fits(self, requests):
            return True

        load = fits

        def __call__(self, pixels, vectors, gbuffers, behind):
            return pixels.expand(-1, -1, -1, 3)

    pairs, _ = play([blend, resident()], [Grounding.GEOMETRY], engine, 1, repair=False, own_model=Echo())
    assert_alike(pairs)
    assert (pairs[0][1].frame[..., 0] == pairs[0][1].gbuffer.pixels["u"] % 256).all()


class NoHostTraffic(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        assert not any(name in str(function) for name in ("_local_scalar", "nonzero", "lift_fresh", "masked_select"))
        if "index" in str(function) and isinstance(args[1], list | tuple):
            assert all(each is None or each.dtype != torch.bool for each in args[1])
        return function(*args, **kwargs or {})


@pytest.mark.skipif(torch.cuda.is_available(), reason="the other tests replay a real graph")
@pytest.mark.parametrize(
    ("fixture", "level"),
    [("blend", Grounding.GEOMETRY), ("pipeline", Grounding.GEOMETRY), ("pipeline", Grounding.STATE)],
)
def test_a_frame_can_be_recorded_once_and_replayed(request, fixture, level, resident, engine, monkeypatch):
    """As in a CUDA graph, no Python runs again, and nothing may pass between the device and the host."""

    def as_graph(work, device):
        work()
        with NoHostTraffic():
            work()
        with torch.inference_mode(False), torch.no_grad():
            return make_fx(lambda: work())()

    monkeypatch.setattr(graph, "as_graph", as_graph)
    for owner in (TorchBackend, backend._Batch):  # make_fx cannot trace the tensors of inference mode
        for name, method in list(vars(owner).items()):
            if hasattr(method, "__wrapped__"):
                monkeypatch.setattr(owner, name, torch.no_grad()(method.__wrapped__))
    pipeline = request.getfixturevalue(fixture)
    assert_alike(play([pipeline, resident(like=pipeline)], [level], engine, 3)[0])
