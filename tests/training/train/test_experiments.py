import json
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hybrid import Action, Game, UserError
from renderer.backends.numba.conditions import build_conditions
from renderer.conditions.grounding import Grounding
from renderer.models.blend.denoiser import CHANNELS, Denoiser
from renderer.models.blend.model import BlendModel
from renderer.models.blend.sampler import Sampler
from renderer.models.folder import Model
from renderer.models.own_code import ALLOWED
from renderer.pipeline import Pipeline
from training.evaluation.runner import plan
from training.evaluation.settings import EvalConfig, Setting
from training.record.episode import open_episodes
from training.train.dataset import RecordingDataset
from training.train.experiment import PRESETS, Experiment, read_experiment
from training.train.objectives.denoiser import DenoiserObjective
from training.train.replay_buffer import ReplayBuffer
from training.train.stage import Run
from training.train.trainer import Teacher, train

pytestmark = pytest.mark.filterwarnings("ignore:(This|The) model has not learned")

TINY = {"steps": 8, "dream_steps": 0, "batch": 4, "lanes": 2, "ema": 0.5, "validate_every": 0, "checkpoint_seconds": 0}
OWN_NETWORK = """
import torch

class Net(torch.nn.Conv2d):
    def __init__(self, widths, depths, hidden):
        super().__init__(widths[0], widths[0], 1)

    def forward(self, features, embedding):
        return super().forward(features)
"""


@pytest.fixture(scope="module")
def unbroken(room):
    return train(room / "recordings", room / "unbroken", device="cpu", experiment=Experiment(**TINY))


@pytest.fixture
def out(room, unbroken, tmp_path):
    """A model's folder whose texels are fitted already."""
    (tmp_path / "model/checkpoints").mkdir(parents=True)
    shutil.copy(*room.glob("unbroken/checkpoints/texels-*"), tmp_path / "model/checkpoints")
    return tmp_path / "model"


@pytest.fixture
def fit(room, out):
    def fit(validation=None, teacher=None, overwrite=False, **changes):
        experiment = Experiment(**TINY | changes)
        return train(
            room / "recordings", out, None, None, None, "cpu", None, experiment, validation, teacher, overwrite
        )

    return fit


def weights(model):
    return torch.cat([each.flatten() for each in model.denoiser.state_dict().values()])


def interrupt(run, after):
    """Calls `run`, and stops it after that many steps."""
    forward, left = DenoiserObjective.forward, iter(range(after))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(DenoiserObjective, "forward", lambda *given: (next(left), forward(*given))[1])
        run()


def conditions_at(room, model, level=Grounding.MATERIALS, index=20):
    (episode,) = open_episodes(room / "recordings")
    dataset = RecordingDataset([episode], model.embedding)
    stream = dataset.stream(episode, BlendModel(model.denoiser), level, None)
    dataset.lead_up(stream, episode, index)
    return build_conditions(stream.request(dataset.tic(episode, index)))


def test_a_flag_wins_over_the_file_and_the_file_over_a_preset(tmp_path):
    (tmp_path / "mine.toml").write_text("\ufeffsteps = 7\r\nbatch = 16\r\n", encoding="utf-8")
    experiment = read_experiment(["large", "context-4"], tmp_path / "mine.toml", steps=9, seed=None)
    assert (experiment.steps, experiment.batch, experiment.size, experiment.context) == (9, 16, "large", 4)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_builds_a_denoiser_that_takes_a_whole_frame(preset):
    experiment = read_experiment([preset])
    earlier = max(experiment.context - 2, 0)
    shapes = (1, 3, 240, 320), (1,), (1, 240, 320, CHANNELS + 3 * earlier), (1, 80 + 7 * earlier)
    with torch.device("meta"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "autocast", lambda *_, **__: torch.enable_grad())  # there is none for this device
        patch.setattr("renderer.models.blend.denoiser._starting_mix", lambda: torch.ones(2, 13, CHANNELS + 1))
        assert Denoiser(**experiment.architecture())(*map(torch.ones, shapes)).shape == shapes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("contxt = 4", "Did you mean context"),
        ("context = 65", "context is 65: .* 64"),
        ("batch = 10", "among 4 lanes"),
        ("levels = { geometry = 0 }", "share for at least one level"),
        ("transformer = { width = 100 }", "transformer.width is 100: .* multiple of 64"),
        ("levels = { histry = 1 }", "levels.histry"),
        ("size = large", "is not valid TOML"),
        ("format_version = 2", "Upgrade"),
    ],
)
def test_a_mistake_in_an_experiment_is_named(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UserError, match=f"mine.toml: .*{cause}"):
        read_experiment(file=tmp_path / "mine.toml")


def test_a_run_broken_off_within_a_round_ends_with_the_weights_of_an_unbroken_one(fit, out, monkeypatch):
    # Every example then holds a frame that the model drew, and so depends on the weights that drew it.
    monkeypatch.setattr("training.train.examples._AFTER_OWN_FRAME", 1)
    fit = partial(fit, history_dropout=0.0, overwrite=True)
    unbroken, checkpoint = weights(fit()), out / "checkpoints/denoiser.checkpoint"
    checkpoint.unlink()
    interrupt(fit, after=5)
    saved = checkpoint.read_bytes()
    with pytest.raises(UserError, match="trained with rate = 0.002, not 0.1"):
        fit(rate=0.1, overwrite=False)
    assert torch.equal(weights(fit()), unbroken)

    def with_latest_weights(self, step, denoiser, shards=ReplayBuffer.shards):
        if step == 5:
            self.snapshot.load_state_dict(denoiser.state_dict())
        return shards(self, step, denoiser)

    checkpoint.write_bytes(saved)
    monkeypatch.setattr(ReplayBuffer, "shards", with_latest_weights)
    assert not torch.equal(weights(fit()), unbroken)


def test_two_processes_train_the_weights_that_one_does(fit, room, out, unbroken, tmp_path):
    (tmp_path / "tiny.toml").write_text("\n".join(f"{key} = {value}" for key, value in TINY.items()))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port} -m hybrid train"
    arguments = [room / "recordings", out, "--config", tmp_path / "tiny.toml", "--device", "cpu", "--dream-steps", "1"]
    subprocess.run([sys.executable, *launch.split(), *arguments], check=True, timeout=600)
    two = Model.load(out, "cpu")
    assert two.training["denoiser"]["processes"] == two.training["dreamer"]["processes"] == 2
    torch.manual_seed(0)
    moved = (weights(unbroken) - weights(Model(None, Denoiser()))).norm()
    assert (weights(two) - weights(unbroken)).norm() < 0.005 * moved
    (out / "model.json").write_text("{}")
    assert torch.equal(weights(fit(overwrite=True)), weights(two))  # one process can load the checkpoint of two


def test_workers_make_the_same_examples_however_many_they_are_and_wherever_the_run_is_broken(fit, out):
    # Of so few examples, some must follow a frame of the model's own, which depends on the weights that drew it.
    fit = partial(fit, history_dropout=0.0, overwrite=True)
    without_workers, whole = fit(), fit(workers=1)
    (out / "checkpoints/denoiser.checkpoint").unlink()
    interrupt(partial(fit, workers=1), after=5)
    resumed = fit(workers=2)
    assert torch.equal(weights(resumed), weights(whole)) and not torch.equal(weights(whole), weights(without_workers))


def test_the_saved_weights_are_the_moving_average(fit, room, unbroken):
    last = fit(ema=0.0)
    with ZipFile(room / "unbroken/checkpoints/denoiser.checkpoint") as checkpoint:
        raw = torch.load(checkpoint.open("pytorch_model.bin"))["network.write.bias"]
    assert torch.equal(last.denoiser.write.bias, raw) and not torch.allclose(unbroken.denoiser.write.bias, raw)


def test_mixed_precision_trains_and_tensorboard_gets_curves_and_samples(fit, room, out):
    fit(room / "other", steps=2, precision="bfloat16", validate_every=2, levels={"materials": 1})
    events = EventAccumulator(str(out / "checkpoints/denoiser.tensorboard")).Reload()
    assert [each.step for each in events.Scalars("loss")] == [1, 2]
    assert events.Scalars("validation psnr/materials, closed loop")[0].value > 20
    assert events.Images("validation samples/0")[0].width == 2 * 320


def test_fine_tuning_starts_from_a_model_and_can_lengthen_its_context(fit, room, out, unbroken):
    longer = fit(init=str(room / "unbroken"), context=5, steps=0)
    frames = [
        Sampler(model.denoiser).sample([conditions_at(room, model)], [np.random.default_rng(0)])
        for model in (unbroken, longer)
    ]
    assert np.abs(frames[0].astype(int) - frames[1]).max() <= 1
    assert longer.training["init"] == unbroken.identity and str(room) not in str(longer.training)
    assert fit(init=str(room / "unbroken"), context=5, steps=2).denoiser.read_earlier.weight.any()
    with pytest.raises(UserError, match="another size"):
        fit(init=str(room / "unbroken"), hidden=8)
    with Game(wad=room / "room.wad", engine="native", model=out) as game:
        for turn in range(5):
            game.step(Action(turn=4 * turn))
        game.save(out / "slot.save")
        game.step(Action())
        with Game.load(out / "slot.save") as loaded:
            loaded.step(Action())
            assert np.array_equal(loaded.drawing.conditions.pixels, game.drawing.conditions.pixels)
            assert np.array_equal(loaded.drawing.conditions.vector, game.drawing.conditions.vector)


@pytest.mark.parametrize("context", [1, 5, 64])
def test_training_is_given_the_context_that_play_builds_up(room, unbroken, context):
    (episode,) = open_episodes(room / "recordings")
    dataset = RecordingDataset([episode], unbroken.embedding)
    played, trained = (
        dataset.stream(episode, BlendModel(Denoiser(context=context)), Grounding.HISTORY, None) for _ in range(2)
    )
    for index in range(9):
        dataset.show(played, episode, index)
    dataset.lead_up(trained, episode, 9)
    one, other = (build_conditions(stream.request(dataset.tic(episode, 9))) for stream in (played, trained))
    assert np.array_equal(one.pixels, other.pixels)
    frames = np.concatenate([one.pixels[..., 15:21], one.pixels[..., CHANNELS:]], 2)
    shown = [episode.frame(max(8 - back, 0)) for back in range(context)] + [0 * episode.frame(0)] * (context == 1)
    assert np.array_equal(frames, np.concatenate(shown, 2))
    assert np.array_equal(one.vector[: 80 + 7 * 7], other.vector[: 80 + 7 * 7])


def test_a_regressor_draws_the_same_from_any_noise_in_any_number_of_steps(fit, room, unbroken):
    def spread(model):
        given = [conditions_at(room, model)]
        one, other = (Sampler(model.denoiser, steps).sample(given, [np.random.default_rng(steps)]) for steps in (1, 3))
        return np.abs(one.astype(int) - other).max()

    assert spread(fit(regressor=True, steps=2)) <= 1 < spread(unbroken)


def test_a_model_never_imports_its_network_unless_the_user_allows_it(fit, out, tmp_path, monkeypatch):
    (tmp_path / "own_net.py").write_text(OWN_NETWORK)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv(ALLOWED, "")
    trained = fit(network="own_net:Net", steps=2)
    del sys.modules["own_net"]
    monkeypatch.setenv(ALLOWED, "other:Net")
    with pytest.raises(UserError, match=f"own_net:Net.*{ALLOWED}"):
        Model.load(out)
    assert "own_net" not in sys.modules
    monkeypatch.setenv(ALLOWED, "other:Net,own_net:Net")
    assert torch.equal(Model.load(out, "cpu").denoiser.network.weight, trained.denoiser.network.weight)


def test_a_new_denoiser_draws_only_at_materials_and_is_scored_at_no_other_level(room, unbroken):
    with pytest.warns(UserWarning, match="draws at materials"):
        Game(wad=room / "room.wad", engine="native", model=room / "unbroken", grounding="state").close()
    config = EvalConfig(room / "unbroken", device="cpu")
    (job,) = plan(config, ["quality"], ["MAP02"], None, False).jobs
    assert {each.grounding for each in job.config.settings} == {Grounding.MATERIALS}
    with pytest.raises(UserError, match="cannot draw the setting state. It draws only at materials"):
        plan(replace(config, settings=(Setting(Grounding.STATE),)), ["quality"], [], None, False)


def test_an_experiment_of_format_1_trains_the_networks_that_draw_its_levels():
    experiment = read_experiment(file=Path(__file__).parents[2] / "stored/format-1.experiment.toml")
    assert experiment.with_stages_for_levels().stages == [
        "denoiser",
        "dreamer",
        "autoencoder",
        "transformer",
        "decoder",
    ]
    assert (experiment.context, experiment.history_noise, experiment.long_runs, experiment.state_share) == (
        16,
        0.1,
        0.2,
        0,
    )


def test_a_student_learns_what_its_teacher_draws_and_not_the_recorded_frames(fit, room, out, unbroken, tmp_path):
    """The teacher is made too bright, which no recorded frame is."""
    teacher = Model.load(room / "unbroken", "cpu")
    teacher.denoiser.write.bias[64:] += 1
    teacher.save(tmp_path / "teacher")
    student = fit(teacher=Teacher(str(tmp_path / "teacher"), steps=2), widths=[16], depths=[1], steps=28, rate=0.02)
    given = [conditions_at(room, student)]
    plain, drawn, taught = (
        Sampler(model.denoiser).sample(given, [np.random.default_rng(0)]).mean()
        for model in (unbroken, student, teacher)
    )
    assert abs(drawn - taught) < abs(drawn - plain)
    assert json.loads((out / "model.json").read_text())["training"]["teacher"]["model"] == teacher.identity


def test_an_objective_can_be_trained_by_a_loop_of_ones_own(room, unbroken):
    run = Run(Experiment(**TINY), torch.device("cpu"), open_episodes(room / "recordings"), [], None, None, {})
    objective = DenoiserObjective(run.new_network(Denoiser), run, unbroken.embedding)
    optimizer, batch, losses = torch.optim.Adam(objective.parameter_groups(), 1e-3), objective.batch(0), []
    for _ in range(4):
        optimizer.zero_grad()
        (loss := sum(objective(batch).values())).backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] - 0.01


def test_one_stage_can_be_trained_alone_and_keeps_the_rest_of_its_initial_model(fit, room, out, unbroken):
    model = fit(stages=["dreamer"], steps=0, dream_steps=1, init=str(room / "unbroken"))
    assert model.dreamer.write.weight.any() and not (out / "checkpoints/denoiser.checkpoint").exists()
    assert model.checksums.items() > unbroken.checksums.items()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"stages": ["dreemer"]}, "Did you mean dreamer"),
        ({"stages": ["dreamer"], "steps": 0}, "no --init model"),
        ({"stages": ["dreamer"], "init": "shipped"}, "^steps has no effect"),
        ({"stages": ["denoiser"], "dream_steps": 1}, "dream_steps has no effect"),
    ],
)
def test_stages_that_cannot_be_obeyed_are_refused(fit, changes, cause):
    with pytest.raises(UserError, match=cause):
        fit(**changes)


def test_a_copy_of_a_training_recording_is_refused_as_validation(fit, room, tmp_path):
    mixed = shutil.copytree(room / "other", tmp_path / "mixed")
    shutil.copy(*room.glob("recordings/*.h5"), mixed / "renamed.h5")
    with pytest.raises(UserError, match="renamed.h5: is the same recording as"):
        fit(mixed, validate_every=1)


def test_a_latent_dreamer_is_trained_with_its_painter_frozen_and_then_dreams(fit, out, art):
    shipped, wall = Model.load(), art.ids["wall", "STARTAN2"]
    fit(stages=["dreamer"], steps=0, dream_steps=2, init="shipped")
    model = Model.load(out)
    assert model.dreamer.write.weight.any()
    assert model.dreamer.exemplars().std() > 5
    assert torch.equal(model.dreamer.painter.gates, shipped.others["painter"].gates)
    assert Pipeline(model, art).dreams.tile(1, wall).std() > 5
