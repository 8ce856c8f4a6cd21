import os
import pickle
from dataclasses import replace
from zipfile import ZipFile

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from logic.io.errors import UserError
from training.train.loop import fit
from training.train.objective import Objective, Schedule, frozen

SCHEDULE = Schedule(steps=20, rate=0.1, ema=0.5, checkpoint_seconds=0)


class Toy(Objective):
    """Has a frozen network, a large constant, and a second parameter group that is used on odd steps only."""

    def __init__(self, stop_at=None):
        super().__init__()
        torch.manual_seed(0)
        self.network, self.critic = nn.Linear(1, 1), nn.Linear(1, 1)
        self.features, self.constant = frozen(nn.Linear(1, 100_000)), torch.ones(100_000)
        self.stop_at, self.steps, self.dtypes, self.validated = stop_at, [], set(), []

    def batch(self, step):
        if step == self.stop_at:
            raise KeyboardInterrupt
        self.steps.append(step)
        return step, torch.randn(4, 1)

    def forward(self, batch):
        step, inputs = batch
        output = self.network(inputs + 0.1 * torch.randn_like(inputs))
        self.dtypes.add(output.dtype)
        loss = (output - 100).square().mean() + (self.features(output) * self.constant).mean()
        return {"fit": loss} | ({"critic": self.critic(output.detach()).square().mean()} if step % 2 else {})

    def parameter_groups(self):
        return [{"params": self.network.parameters()}, {"params": self.critic.parameters(), "betas": (0.0, 0.9)}]

    def validate(self, average, writer, step):
        self.validated.append((step, average.bias.item()))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "toy.checkpoint"


def weights(*modules):
    return [value.tolist() for module in modules for value in module.state_dict().values()]


@pytest.mark.parametrize("stop_at", [1, 7])
def test_an_interrupted_run_ends_exactly_as_an_unbroken_one(path, stop_at):
    unbroken, resumed = Toy(), Toy()
    expected, _ = fit(unbroken, SCHEDULE, path.with_stem("unbroken"), {})
    with pytest.raises(KeyboardInterrupt):
        fit(Toy(stop_at), SCHEDULE, path, {})
    average, _ = fit(resumed, SCHEDULE, path, {})
    assert resumed.steps == [*range(stop_at, 20)] and weights(average, resumed) == weights(expected, unbroken)
    assert weights(resumed.critic) != weights(Toy().critic)


def test_a_finished_run_can_be_trained_further(path):
    starts, biases = [], []
    for steps in (20, 24, 24):
        biases.append(fit(toy := Toy(), replace(SCHEDULE, steps=steps), path, {})[0].bias.item())
        starts += toy.steps[:1]
    assert starts == [0, 20] and biases[2] == biases[1] > biases[0] > Toy().network.bias.item() + 1


def test_frozen_networks_and_constants_stay_out_of_the_checkpoint(path):
    fit(Toy(), replace(SCHEDULE, steps=2), path, {})
    assert path.stat().st_size < 20_000


def test_losses_rates_and_validation_are_logged(path):
    average, _ = fit(toy := Toy(), replace(SCHEDULE, steps=8, validate_every=5), path, {})
    events = EventAccumulator(str(path.with_suffix(".tensorboard"))).Reload()
    assert [each.step for each in events.Scalars("losses/critic")] == [2, 4, 6, 8]
    rates = [each.value for each in events.Scalars("rate")]
    assert rates == pytest.approx([0.05, 0.1, 0.1, 0.1, 0.1, 0.075, 0.05, 0.025])
    assert toy.validated[0][0] == 5 and toy.validated[1:] == [(8, average.bias.item())]


def test_one_process_can_train_in_each_precision(path):
    for precision in ("bfloat16", "float32"):
        fit(toy := Toy(), replace(SCHEDULE, steps=1, precision=precision), path.with_stem(precision), {})
        assert toy.dtypes == {getattr(torch, precision)}


def test_a_run_that_diverges_says_so(path):
    with pytest.raises(UserError, match="diverged at step"):
        fit(Toy(), replace(SCHEDULE, rate=1e30), path, {})


def test_a_save_that_fails_leaves_the_last_checkpoint_whole(path, monkeypatch):
    fit(Toy(), replace(SCHEDULE, steps=2), path, {})
    before = path.read_bytes()
    monkeypatch.setattr(ZipFile, "write", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fit(Toy(), SCHEDULE, path, {})
    assert path.read_bytes() == before and not list(path.parent.glob(".*"))


@pytest.mark.filterwarnings("ignore:Detected pickle protocol")
@pytest.mark.parametrize("member", ["pytorch_model.bin", "optimizer.bin"])
def test_a_checkpoint_that_holds_a_pickled_call_is_refused_and_not_run(path, tmp_path, member):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    fit(Toy(), replace(SCHEDULE, steps=2), good := path.with_stem("good"), {})
    with ZipFile(good) as source, ZipFile(path, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, pickle.dumps(Call()) if name == member else source.read(name))
    with pytest.raises(UserError, match="toy.checkpoint: is damaged"):
        fit(Toy(), SCHEDULE, path, {})
    assert not (tmp_path / "ran").exists()
