import numpy as np
import pytest
import torch

from renderer.buffers import Buffers
from renderer.conditions.spec import Conditions
from renderer.models.blend.conditions import blend_spec
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.fused import FusedDenoiser
from renderer.models.blend.model import BlendModel
from renderer.models.blend.sampler import Sampler


def shaken(**config):
    """An untrained denoiser has zeroed layers, which would hide a mistake."""
    torch.manual_seed(0)
    denoiser = Denoiser(**config).requires_grad_(False)
    for each in denoiser.parameters():
        each += 0.01 * torch.randn_like(each)
    return denoiser


def anything(context=2, flashing=True):
    random, earlier = np.random.default_rng(0), max(context - 2, 0)
    vector = random.random(80 + 7 * earlier, np.float32)
    vector[:24] *= flashing
    return Conditions(
        blend_spec(context), random.integers(256, size=(240, 320, 33 + 3 * earlier), dtype=np.uint8), vector
    )


@pytest.mark.parametrize(
    "config", [{}, {"context": 5}, {"regressor": True}, {"widths": [16, 80], "depths": [2, 1], "hidden": 20}]
)
@pytest.mark.parametrize(("sigma", "flashing"), [(20.0, False), (0.1, True)])
def test_the_denoiser_that_plays_is_the_one_that_trains(config, sigma, flashing):
    denoiser, given = shaken(**config), anything(config.get("context", 2), flashing)
    noisy = sigma * torch.randn(1, 3, 240, 320)
    assert FusedDenoiser.can_run(denoiser, given)
    trained = denoiser(noisy, torch.tensor([sigma]), *Sampler(denoiser).load([given]))
    assert torch.allclose(FusedDenoiser(denoiser, np.float32)(noisy, sigma, given), trained, atol=2e-3)
    # In bfloat16, where the processor has it, it is within a grey level on average.
    assert (FusedDenoiser(denoiser)(noisy, sigma, given) - trained).abs().mean() < 1 / 127.5


def test_a_subclass_is_not_run_as_its_parents_kernels():
    class White(Denoiser):
        def forward(self, noisy, *_):
            return torch.ones_like(noisy)

    assert (Sampler(White()).sample([anything()], [np.random.default_rng(0)]) == 255).all()
    assert (BlendModel(White()).path, BlendModel(Denoiser()).path) == (
        "White as torch on cpu",
        "Denoiser as numba kernels",
    )


def test_a_sampler_follows_weights_that_change_under_it():
    def draw(sampler):
        return sampler.sample([anything()], [np.random.default_rng(0)])

    sampler = Sampler(shaken())
    before = draw(sampler)
    sampler.denoiser.write.bias += 1
    assert np.array_equal(draw(sampler), draw(Sampler(sampler.denoiser))) and (draw(sampler) != before).any()


def test_a_buffer_is_used_again_only_once_its_last_view_is_gone():
    buffers = Buffers((4, 4), np.uint8)
    view = buffers.take()[1:]
    view[:] = 7
    other = buffers.take()
    assert not np.shares_memory(other, view)
    del view
    assert buffers.take()[1, 0] == 7
