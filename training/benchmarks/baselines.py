"""Networks in the shape of other neural games, for timing only. Their weights are random, and they draw nothing."""

import time
from collections.abc import Callable
from typing import Any

import torch
from diffusers import AutoencoderKL, UNet2DConditionModel, UNet2DModel

_CONTEXT, _GAMENGEN_STEPS = 64, 4
_DIAMOND_CONTEXT, _DIAMOND_STEPS = 4, 3
_SECONDS = 3.0  # a baseline is run again until this has passed


@torch.inference_mode()
def time_baselines(device: torch.device) -> dict[str, float]:
    """Seconds a frame, in half precision on CUDA."""
    like = torch.empty(0, device=device, dtype=torch.float16 if device.type == "cuda" else torch.float32)
    return {"GameNGen's shape": _quickest(_gamengen(like)), "DIAMOND's shape": _quickest(_diamond(like))}


def _gamengen(like: torch.Tensor) -> Callable[[], torch.Tensor]:
    """Stable Diffusion 1.4's U-Net on a 320x256 frame's latents, with past latents as channels, and its decoder."""
    network = _random(UNet2DConditionModel, like, in_channels=4 * (_CONTEXT + 1), cross_attention_dim=768)
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 4, "up_block_types": ["UpDecoderBlock2D"] * 4}
    coder = _random(AutoencoderKL, like, block_out_channels=(128, 256, 512, 512), layers_per_block=2, **blocks)
    latents, actions = (
        like.new_empty(1, 4 * (_CONTEXT + 1), 32, 40).normal_(),
        like.new_empty(1, _CONTEXT, 768).normal_(),
    )

    def frame() -> torch.Tensor:
        steps = [network(latents, step, actions).sample for step in range(_GAMENGEN_STEPS)]
        return coder.decode(steps[-1]).sample

    return frame


def _diamond(like: torch.Tensor) -> Callable[[], torch.Tensor]:
    """Four stages of 64 channels on the pixels themselves, as in its Atari model."""
    blocks = {"down_block_types": ["DownBlock2D"] * 4, "up_block_types": ["UpBlock2D"] * 4}
    frames = like.new_empty(1, 3 * (_DIAMOND_CONTEXT + 1), 240, 320).normal_()
    network = _random(UNet2DModel, like, in_channels=frames.shape[1], block_out_channels=(64,) * 4, **blocks)
    return lambda: [network(frames, step).sample for step in range(_DIAMOND_STEPS)][-1]


def _random(kind: Any, like: torch.Tensor, **config: Any) -> Any:
    """All its weights lie in one array, since 860 million of their own would take 3.4 GB."""
    with torch.device("meta"):
        network = kind(**config)
    shapes = network.state_dict()
    shared = like.new_empty(max(each.numel() for each in shapes.values())).normal_(std=0.02)
    network.load_state_dict(
        {name: shared[: each.numel()].view(each.shape) for name, each in shapes.items()}, assign=True
    )
    return network.eval()


def _quickest(frame: Callable[[], torch.Tensor]) -> float:
    times: list[float] = []
    while sum(times) < _SECONDS:
        start = time.perf_counter()
        frame().sum().item()
        times.append(time.perf_counter() - start)
    return min(times)
