"""The blend denoiser as a `FrameModel`."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

from logic.wad.art import Art
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions, ConditionSpec
from renderer.gbuffer.tensors import GBuffers
from renderer.models.blend.conditions import blend_spec
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.fused import FusedDenoiser
from renderer.models.blend.sampler import Sampler, noise_at, noise_offset
from renderer.models.frame_model import DeviceNetwork, FrameModel
from renderer.models.guidance import Guidance
from renderer.models.sampling import Sampling, to_bytes


class BlendModel(FrameModel):
    name, network_class = "denoiser", Denoiser

    def __init__(self, network: Denoiser, art: Art | None = None) -> None:
        self.network, self.spec = network, self.spec_of(network)
        self._samplers: dict[Sampling, Sampler] = {}

    @staticmethod
    def spec_of(network: Denoiser) -> ConditionSpec:
        return blend_spec(network.config.context)

    @staticmethod
    def levels_of(network: Denoiser) -> list[Grounding]:
        """Denoisers from before the latent model and the painter were trained at the lower levels too."""
        if network.config.materials_only:
            return [Grounding.MATERIALS]
        return [Grounding.HISTORY] if network.config.history_only else list(Grounding)

    @property
    def path(self) -> str:
        how = "numba kernels" if FusedDenoiser.fits(self.network) else f"torch on {self.network.device.type}"
        return f"{type(self.network).__name__} as {how}"

    def predict(self, requests: Sequence[Request], conditions: Sequence[Conditions]) -> Sequence[Frame]:
        if (sampling := requests[0].sampling) not in self._samplers:
            self._samplers[sampling] = Sampler(self.network, sampling.steps, sampling.guidance)
        return list(self._samplers[sampling].sample(conditions, [request.random for request in requests]))

    @torch.no_grad()
    def count_multiplies(self, conditions: Conditions) -> float:
        """Its convolutions are counted in torch, and the kernels do the same ones."""
        pixels, vector = Sampler(self.network).load([conditions])
        with FlopCounterMode(display=False) as counter:
            self.network(pixels.new_zeros(1, 3, *pixels.shape[1:3]), vector.new_ones(1), pixels, vector)
        return counter.get_flop_counts()["Global"][torch.ops.aten.convolution] / 2

    def device_network(self, requests: Sequence[Request], precision: torch.dtype) -> DeviceNetwork | None:
        """A researcher's own network may do what a graph cannot record."""
        sampling = requests[0].sampling
        is_usual = type(self.network) is Denoiser and not self.network.config.own_network
        can_record = type(self) is BlendModel and is_usual and sampling.guidance == Guidance()
        return _DeviceDenoiser(self.network, sampling, len(requests), precision) if can_record else None


class _DeviceDenoiser:
    def __init__(self, denoiser: Denoiser, sampling: Sampling, streams: int, precision: torch.dtype) -> None:
        self._denoiser, self._sampling, self._precision = denoiser, sampling, precision
        self._noise_offsets = torch.zeros(streams, dtype=torch.int64, device=denoiser.device)

    def fits(self, requests: Sequence[Request]) -> bool:
        return True

    def load(self, requests: Sequence[Request]) -> None:
        self._noise_offsets.copy_(torch.tensor([noise_offset(request.random) for request in requests]))

    def __call__(self, pixels: Tensor, vectors: Tensor, gbuffers: GBuffers, behind: GBuffers) -> Tensor:
        conditions = pixels.float()

        def denoise(images: Tensor, sigma: float) -> Tensor:
            return self._denoiser(images, vectors.new_full((len(vectors),), sigma), conditions, vectors)

        images = self._sampling.sample_in_graph(noise_at(self._noise_offsets), denoise, self._precision)
        return to_bytes(images).permute(0, 2, 3, 1)
