import copy
import json
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from logic.io.errors import UserError
from logic.world.look_phrases import PHRASES
from renderer.looks.branch import LookBranch
from renderer.models.folder import Model
from training.record.episode import open_episodes
from training.train.looks.moments import gather_moments
from training.train.looks.trainer import train_looks
from training.train.objective import Schedule
from training.train.objectives.looks import LookHeadsObjective, LookPixelsObjective


def train(room, out, seed=0):
    train_looks(room / "recordings", out, None, steps=16, moments=2, seed=seed, device="cpu")


@pytest.fixture(scope="module")
def base():
    """The model that every run in this file is given, so that a test can see what they did to it."""
    model = Model.load(device="cpu")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("training.train.looks.trainer.load_model", lambda *_: model)
        yield model


@pytest.fixture(scope="module")
def trained(room, base, tmp_path_factory):
    base.save(folder := tmp_path_factory.mktemp("looks"))
    train(room, folder)
    return folder


def test_the_branch_learns_and_the_base_is_left_alone(room, base, trained):
    branch, shipped = LookBranch.of_model(trained, torch.device("cpu")), Model.load(device="cpu")
    moments = gather_moments(open_episodes(room / "recordings"), base, 2, random := np.random.default_rng(0))

    def losses(network):
        heads = LookHeadsObjective(network, moments, copy.deepcopy(random))  # the captions that were trained on
        pixels = LookPixelsObjective(network, moments, 1)
        torch.manual_seed(1)
        return heads(heads.batch(0)) | pixels(pixels.batch(0))

    torch.manual_seed(0)
    before, after = losses(LookBranch()), losses(branch)
    assert all(after[name] < 0.95 * before[name] for name in ("text", "picture", "charbonnier")), (before, after)
    torch.testing.assert_close(base.denoiser.state_dict(), shipped.denoiser.state_dict(), rtol=0, atol=0)
    assert Model.load(trained, "cpu").identity == base.identity and not (trained / "checkpoints").exists()
    assert str(trained) not in json.dumps(json.loads((trained / "looks/config.json").read_bytes()))


def test_an_interrupted_run_resumes_and_gives_the_same_branch(room, trained, tmp_path, monkeypatch):
    steps, batch = [], LookPixelsObjective.batch

    def stop_once(self, step):
        steps.append(step)
        if steps == [0, 1, 2]:
            raise KeyboardInterrupt
        return batch(self, step)

    monkeypatch.setattr(LookPixelsObjective, "batch", stop_once)
    monkeypatch.setattr("training.train.looks.trainer.Schedule", partial(Schedule, checkpoint_seconds=0))
    with pytest.raises(KeyboardInterrupt):
        train(room, tmp_path)
    with pytest.raises(UserError, match="seed = 0, not 1.*--force"):
        train(room, tmp_path, seed=1)
    train(room, tmp_path)
    name = "looks/diffusion_pytorch_model.safetensors"
    assert steps[3:] == [*range(2, 16)] and (tmp_path / name).read_bytes() == (trained / name).read_bytes()


def test_no_caption_of_the_evaluation_is_trained_on():
    captions = tomllib.loads((Path(__file__).parents[3] / "training/evaluation/cases/captions.toml").read_text())
    said = {caption for own in captions.values() for caption in own}
    assert said and said.isdisjoint(phrase for own in PHRASES.values() for phrase in own)
