"""The shipped latent world model, which draws `history` and `state`."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from hybrid import Action, Game
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Tic
from renderer.models.blend.model import BlendModel
from renderer.models.guidance import Guidance
from renderer.models.latent.fused import FusedDecoder, with_kernels
from renderer.models.latent.model import LatentModel
from renderer.models.layout import SHIPPED
from renderer.models.painter.model import PainterModel
from renderer.models.sampling import Sampling
from renderer.stream import predict_frame
from training.evaluation.metrics import edge_energy, psnr
from training.evaluation.suites.drift import has_turned

WALK = Action(forward=1, turn=1.5)
LEVELS = ["history", "state"]


def play(pipeline, stream, engine, tics, action=WALK, commands=()):
    return [pipeline.draw([stream], [engine.step(action, commands)], [action])[0].frame for _ in range(tics)][-1]


def test_it_ships_in_12_mib():
    files = [path for part in ("transformer", "autoencoder", "belief") for path in (SHIPPED / part).iterdir()]
    assert sum(path.stat().st_size for path in files) <= 12 << 20


def test_state_draws_its_home_map_and_is_in_the_right_room_after_a_teleport(pipeline, start):
    engine, stream = start(), pipeline.open_stream(Grounding.STATE, repair=False)
    first = play(pipeline, stream, engine, 25)
    assert psnr(first, engine.reference_frame()) > 22 and edge_energy(first, engine.reference_frame()) > 0.6
    play(pipeline, stream, engine, 1, Action(), ["warp 1100 -500"])
    second, truth = play(pipeline, stream, engine, 12, Action()), engine.reference_frame()
    assert psnr(second, truth) > psnr(first, truth) + 2


@pytest.mark.parametrize("turn", [3.5, -3.5])
def test_history_turns_with_the_keys(pipeline, start, turn):
    engine, stream = start(), pipeline.open_stream(Grounding.HISTORY, repair=False)
    before, after = play(pipeline, stream, engine, 20, Action()), play(pipeline, stream, engine, 4, Action(turn=turn))
    assert has_turned(before, after, 4 * turn) and not has_turned(before, after, -4 * turn)


def test_history_is_given_nothing_of_the_state(pipeline, native):
    worlds, frames = [native("MAP01"), native("MAP03")], []
    first = pipeline.draw([pipeline.open_stream(Grounding.MATERIALS)], [worlds[0].state], [Action()])[0].frame
    for engine in worlds:
        stream = pipeline.open_stream(Grounding.HISTORY, repair=False)
        stream.show(first, Tic(engine.state, Action(), pipeline.gbuffer(engine.state)))
        frames.append([pipeline.draw([stream], [engine.step(WALK)], [WALK])[0].frame for _ in range(5)][-1])
    assert np.array_equal(*frames)


@pytest.mark.parametrize(("level", "first_frames"), [(Grounding.HISTORY, 1), (Grounding.STATE, 0)])
def test_no_higher_level_draws_anything_after_the_first_frame(pipeline, start, monkeypatch, level, first_frames):
    calls = []
    for kind in (BlendModel, PainterModel):
        monkeypatch.setattr(kind, "predict", lambda *given, own=kind.predict: (calls.append(1), own(*given))[1])
    engine, stream = start(), pipeline.open_stream(level)
    play(pipeline, stream, engine, 15)
    play(pipeline, stream, engine, 15, commands=["warp 1100 -500"])
    assert len(calls) == first_frames and (stream.restarts > 0) == (level == Grounding.STATE)


@pytest.mark.parametrize("is_lost", [True, False])
def test_a_picture_that_has_left_the_state_is_drawn_again_without_history(pipeline, start, monkeypatch, is_lost):
    engine, stream = start(), pipeline.open_stream(Grounding.STATE)
    sample = Sampling.sample
    monkeypatch.setattr(Sampling, "sample", lambda *given: sample(*given).roll(13 * is_lost, 3))
    play(pipeline, stream, engine, 20, Action())
    assert stream.restarts == is_lost


def test_a_repaired_counter_enters_the_latents_of_history(pipeline, start):
    engine, stream = start(), pipeline.open_stream(Grounding.HISTORY)
    before = play(pipeline, stream, engine, 3, Action())
    after = play(pipeline, stream, engine, 1, Action(), ["take health 63"])
    after = play(pipeline, stream, engine, 1, Action())
    kept, health = stream.model.decode(stream.history.latents[0][None])[0].numpy(), np.s_[211:227, 48:90]
    assert psnr(kept[health], after[health]) > psnr(kept[health], before[health]) + 3


@pytest.mark.parametrize("level", LEVELS)
def test_a_fork_a_snapshot_and_a_save_go_on_exactly(level, tmp_path):
    with Game(engine="native", grounding=level, steps=2) as game:
        for _ in range(6):
            game.step(WALK)
        game.save(tmp_path / "slot.save")
        snapshot = game.snapshot()
        with game.fork() as fork, Game.load(tmp_path / "slot.save") as loaded:
            ends = [[each.step(Action(strafe=1)) for _ in range(3)][-1] for each in (game, fork, loaded)]
        game.restore(snapshot)
        ends.append([game.step(Action(strafe=1)) for _ in range(3)][-1])
    assert all(np.array_equal(ends[0], other) for other in ends[1:])


def test_guidance_of_zero_on_the_state_draws_as_history_does_without_its_belief_and_each_scale_matters(
    pipeline, native
):
    engine = native("MAP01")
    before = Tic(engine.state, Action(), pipeline.gbuffer(engine.state))
    frame = pipeline.draw([pipeline.open_stream(Grounding.MATERIALS)], [engine.state], [Action()])[0].frame
    tic = Tic(engine.step(action := Action(turn=7)), action, pipeline.gbuffer(engine.state))

    def drawn(level, own=None, **scales):
        stream = pipeline.open_stream(level, sampling=Sampling(1, Guidance(**scales)), own_model=own)
        stream.show(frame, before)
        return predict_frame(stream, tic).frame

    history = drawn(Grounding.HISTORY)
    networks = pipeline.model.others
    plain = drawn(
        Grounding.HISTORY,
        LatentModel(networks["transformer"], networks["autoencoder"], pipeline.art, Grounding.HISTORY),
    )
    assert psnr(drawn(Grounding.STATE, state=0), plain) == 50 > psnr(drawn(Grounding.STATE), plain)
    assert psnr(drawn(Grounding.HISTORY, actions=0), frame) > psnr(history, frame) + 2


def test_away_from_home_state_follows_its_rays_and_says_where_home_is(pipeline, start):
    engine, streams = start("MAP03"), [pipeline.open_stream(Grounding.STATE, repair=False) for _ in range(2)]
    streams[1].hide(frozenset(["map"]))
    errors = []
    for _ in range(60):
        drawings = pipeline.draw(streams, [engine.step(WALK)] * 2, [WALK] * 2)
        errors.append([psnr(each.frame, engine.reference_frame()) for each in drawings])
    assert np.subtract(*np.mean(errors, 0)) > 1
    assert streams[0].model.home_maps_missed(engine.level) == ["MAP01"]


def test_weights_that_are_stored_in_low_precision_run_in_full_and_are_saved_again_unchanged(pipeline, tmp_path):
    replace(pipeline.model, dreamer=None).save(tmp_path)
    saved = type(pipeline.model).load(tmp_path).others["transformer"]
    assert saved.table.dtype == torch.float32 and torch.equal(saved.table, pipeline.model.others["transformer"].table)


def test_the_decoders_kernels_draw_what_torch_does(pipeline, start):
    model, engine = pipeline.frame_models[Grounding.STATE], start()
    (history := model.open_history()).push(engine.reference_frame(), Tic(engine.state, Action(), None))
    (latents, *_) = history.latents
    trained = model.decode(latents[None])[0].numpy().astype(int)
    assert abs(FusedDecoder(model.autoencoder, np.float32)(latents) - trained).max() <= 1
    assert abs(FusedDecoder(model.autoencoder)(latents) - trained).mean() < 0.25


def test_the_transformer_that_plays_is_the_one_that_trains(pipeline, start):
    model, engine = pipeline.frame_models[Grounding.STATE], start()
    stream = pipeline.open_stream(Grounding.STATE)
    play(pipeline, stream, engine, 2)
    request = stream.request(Tic(engine.step(WALK), WALK, None))
    given, noise = model.given([request], [request.vector()]), model.starting_noise([request])
    with torch.inference_mode():
        trained, played = (
            each(noise, torch.tensor([20.0]), each.prepare(given))[0]
            for each in (model.network, with_kernels(model.network))
        )
    assert torch.allclose(trained, played, atol=1e-3)


def test_a_flow_of_one_cell_moves_the_latents_by_one_cell_and_leaves_the_status_bar(pipeline):
    latents = torch.randn(1, 30, 40, 10, generator=torch.Generator().manual_seed(0))
    moved = pipeline.model.others["transformer"].warp(latents, torch.tensor([1.0, 0]).expand(1, 30, 40, 2))
    assert torch.allclose(moved[:, :26, :-1], latents[:, :26, 1:], atol=0.02) and torch.equal(
        moved[:, 26:], latents[:, 26:]
    )


def test_the_warps_kernel_moves_latents_as_torch_does_also_past_the_edges(pipeline):
    warp, random = pipeline.model.others["transformer"].warp, torch.Generator().manual_seed(0)
    latents, flow = torch.randn(2, 30, 40, 10, generator=random), 6 * torch.randn(2, 30, 40, 2, generator=random)
    with torch.inference_mode():
        by_kernel = warp(latents, flow)
    assert torch.allclose(by_kernel, warp(latents, flow), atol=0.01)


def test_away_from_home_a_still_view_does_not_decay(pipeline, start):
    engine, stream = start("MAP03"), pipeline.open_stream(Grounding.STATE)
    assert psnr(*(play(pipeline, stream, engine, tics, Action()) for tics in (20, 60))) > 30
