"""`device="auto"`, with the CPU standing in for an accelerator and running CUDA's path in half precision."""

import pytest
import torch

from renderer import devices
from renderer.backends.torch.backend import TorchBackend
from renderer.devices import choose_device, load_model


@pytest.fixture
def accelerator(monkeypatch, art):
    """Makes torch report one. `spoil` is given its pipeline."""
    open_pipeline = devices._open_pipeline
    monkeypatch.setattr(devices, "Art", lambda wads: art)
    monkeypatch.setattr(devices, "passes_trial", devices.passes_trial.__wrapped__)

    def accelerator(spoil=lambda pipeline: None, cuda=True, mps=False):
        def stand_in(folder, device, art):
            pipeline = open_pipeline(folder, "cpu", art)
            if device == "cuda":
                pipeline.backends.insert(0, TorchBackend(art, pipeline.appearance, pipeline.model.device))
            if device != "cpu":
                spoil(pipeline)
            return pipeline

        monkeypatch.setattr(devices, "_open_pipeline", stand_in)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)

    return accelerator


def convolutions(pipeline):
    return [each for each in pipeline.model.denoiser.modules() if isinstance(each, torch.nn.Conv2d)]


def has_no_kernels(pipeline):
    def fail(*_):
        raise RuntimeError("CUDA error: no kernel image is available\nfor execution on the device")

    pipeline.model.denoiser.register_forward_pre_hook(fail)


def gives_nan_in_half_precision(pipeline):
    for each in convolutions(pipeline):
        each.register_forward_hook(lambda _, given, out: out * torch.nan if out.dtype == torch.float16 else out)


def ignores_strides(pipeline):
    for each in convolutions(pipeline):
        each.weight.copy_(each.weight.permute(0, 2, 3, 1).reshape(each.weight.shape).clone())


@pytest.mark.filterwarnings("error:Using the CPU")
@pytest.mark.parametrize(("cuda", "chosen"), [(True, "cuda"), (False, "mps")])
def test_auto_prefers_cuda_and_then_mps_if_they_draw_as_the_cpu_does(accelerator, cuda, chosen):
    accelerator(cuda=cuda, mps=True)
    random = torch.get_rng_state()
    assert choose_device("auto").type == chosen
    assert torch.equal(random, torch.get_rng_state())


@pytest.mark.parametrize(
    ("spoil", "cuda", "reason"),
    [
        (has_no_kernels, True, '"cuda".*no kernel image is available for execution'),
        (gives_nan_in_half_precision, True, '"cuda".*is not the CPU'),
        (ignores_strides, False, '"mps".*is not the CPU'),
    ],
)
def test_auto_leaves_a_faulty_accelerator_for_the_cpu_and_says_why(accelerator, spoil, cuda, reason):
    accelerator(spoil, cuda, not cuda)
    with pytest.warns(UserWarning, match=f"Using the CPU instead of {reason}"):
        assert load_model().device.type == "cpu"


def test_there_is_no_trial_without_an_accelerator_or_of_one_that_was_named(accelerator, monkeypatch):
    monkeypatch.setattr(devices, "passes_trial", lambda *_: pytest.fail("A trial was drawn."))
    accelerator()
    assert choose_device("cuda").type == "cuda"
    accelerator(cuda=False)
    assert choose_device("auto").type == "cpu"
