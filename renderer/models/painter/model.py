"""The painter as a `FrameModel`."""

from collections.abc import Sequence
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from logic.wad.art import Art
from logic.world.camera import HEIGHT, WIDTH
from renderer.appearance.look_up import Appearance
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions, ConditionSpec
from renderer.gbuffer.tensors import GBuffers
from renderer.models.frame_model import DeviceNetwork, FrameModel
from renderer.models.painter.conditions import SPEC, noise_offset, pixel_inputs, surface_noise
from renderer.models.painter.fused import FusedPainter
from renderer.models.painter.layout import locate, locate_on_device
from renderer.models.painter.materials import Materials
from renderer.models.painter.network import CELL, Painter
from renderer.models.sampling import PURE_NOISE, Denoise, to_bytes


class PainterModel(FrameModel):
    name, network_class, spec = "painter", Painter, SPEC

    def __init__(self, network: Painter, art: Art) -> None:
        self.network, self._learned, self._hashes = network, Materials(network, art), art.hashes.tolist()
        self._by_appearance: WeakKeyDictionary[Appearance, Materials] = WeakKeyDictionary()

    @staticmethod
    def spec_of(network: Painter) -> ConditionSpec:
        return SPEC

    @staticmethod
    def levels_of(network: Painter) -> list[Grounding]:
        return [Grounding.GEOMETRY]

    @property
    def path(self) -> str:
        how = "numba kernels" if self._fused else f"torch on {self.network.device.type}"
        return f"{type(self.network).__name__} as {how}"

    def own_pictures(self) -> Materials:
        return self._learned

    def prepare(self, appearance: Appearance) -> None:
        self.materials(appearance)

    def count_multiplies(self, conditions: Conditions) -> float:
        """Those of the pixel network. The cell decoder runs once for each cell, and not in a frame."""
        layers = self.network.read_features, self.network.read_inputs, self.network.middle, self.network.write
        return HEIGHT * WIDTH * sum(layer.weight.numel() for layer in layers)

    def materials(self, appearance: Appearance) -> Materials:
        """Its own grids, with those of the stream's dreams and of add-ons."""
        if appearance not in self._by_appearance:
            added = np.flatnonzero(appearance.known & ~self._learned.known).tolist()
            pictures = {each: appearance.picture(each) for each in added if each not in appearance.pictures}
            by_hash = appearance.latents.get(self.network.identity, {})
            fitted = {each: by_hash[self._hashes[each]] for each in pictures if self._hashes[each] in by_hash}
            self._by_appearance[appearance] = self._learned.with_pictures(pictures | appearance.pictures, fitted)
        return self._by_appearance[appearance]

    @torch.inference_mode()
    def predict(self, requests: Sequence[Request], conditions: Sequence[Conditions]) -> Sequence[Frame]:
        return list(map(self._sample, requests, conditions))

    def device_network(self, requests: Sequence[Request], precision: torch.dtype) -> DeviceNetwork | None:
        can_record = type(self) is PainterModel and type(self.network) is Painter
        return (
            _DevicePainter(self, requests, precision)
            if can_record and requests[0].sampling.guidance.state == 1
            else None
        )

    def _sample(self, request: Request, conditions: Conditions) -> Frame:
        """It is given no actions, so guidance on them changes nothing."""
        materials, gbuffer, offset = self.materials(request.appearance), request.tic.gbuffer, noise_offset(request.seed)
        if self._fused:
            places, noise = self._fused.starting_noise(gbuffer, materials, offset)
        else:
            places = locate(gbuffer.pixels, gbuffer.behind, materials.layout)
            on_device = torch.from_numpy(places).to(self.network.device).flatten(0, 1)[None]
            noise = PURE_NOISE * surface_noise(on_device, on_device.new_full((1,), offset))
        denoise, scale = partial(self._denoiser, places=places, materials=materials), request.sampling.guidance.state
        unguided = [(scale, denoise(conditions.hiding(lambda field: field.source == "state")))] if scale != 1 else []
        image = request.sampling.sample(noise, denoise(conditions), unguided)
        return to_bytes(image).view(HEIGHT, WIDTH, 3).cpu().numpy()

    def _denoiser(self, conditions: Conditions, places: NDArray[np.int32], materials: Materials) -> Denoise:
        if self._fused:
            return partial(self._fused, conditions=conditions, places=places, materials=materials)
        network = self.network
        given = (torch.from_numpy(each).to(network.device).flatten(0, 1)[None] for each in (conditions.pixels, places))
        tables = (torch.from_numpy(np.concatenate(each)) for each in zip(materials.shared, materials.own, strict=True))
        inputs = pixel_inputs(network, *given, *(each.to(network.device) for each in tables))
        vector = torch.from_numpy(conditions.vector[None]).to(network.device)
        return lambda noisy, sigma: network(noisy, vector.new_full((1,), sigma), inputs, vector)

    @cached_property
    def _fused(self) -> FusedPainter | None:
        return FusedPainter(self.network) if FusedPainter.fits(self.network) else None


class _DevicePainter:
    """After the shared cells, each game has room for its own."""

    def __init__(self, model: PainterModel, requests: Sequence[Request], precision: torch.dtype) -> None:
        self._model, self._sampling, self._precision = model, requests[0].sampling, precision
        games, device, materials = len(requests), model.network.device, model.materials(requests[0].appearance)
        self._first, self._room, self._length = len(materials.shared.features), *(2 * n for n in self._sizes(requests))
        self._cells = [
            torch.from_numpy(np.pad(table, ((0, games * self._room), (0, 0)))).to(device) for table in materials.shared
        ]
        self._tables = torch.ones(games, *materials.layout.table.shape, dtype=torch.int32, device=device)
        self._tables[..., -1] = CELL
        self._grids = torch.zeros(games, self._length, dtype=torch.int32, device=device)
        self._offsets = torch.zeros(games, dtype=torch.int64, device=device)
        self._loaded: list[Materials | None] = [None] * games

    def fits(self, requests: Sequence[Request]) -> bool:
        room, length = self._sizes(requests)
        return room <= self._room and length <= self._length

    def load(self, requests: Sequence[Request]) -> None:
        self._offsets.copy_(torch.tensor([noise_offset(request.seed) for request in requests]))
        for game, request in enumerate(requests):
            if (materials := self._model.materials(request.appearance)) is not self._loaded[game]:
                table, grids = materials.layout
                self._tables[game].copy_(torch.from_numpy(table))
                self._grids[game, : len(grids)].copy_(
                    torch.from_numpy(grids + (grids >= self._first) * game * self._room)
                )
                for cells, own in zip(self._cells, materials.own, strict=True):
                    cells[self._first + game * self._room :][: len(own)].copy_(torch.from_numpy(own))
                self._loaded[game] = materials

    def __call__(self, pixels: Tensor, vectors: Tensor, gbuffers: GBuffers, behind: GBuffers) -> Tensor:
        network, places = (
            self._model.network,
            locate_on_device(gbuffers, behind, self._tables, self._grids).flatten(1, 2),
        )
        inputs = pixel_inputs(network, pixels.flatten(1, 2), places, *self._cells)

        def denoise(noisy: Tensor, sigma: float) -> Tensor:
            return network(noisy, vectors.new_full((len(vectors),), sigma), inputs, vectors)

        noise = PURE_NOISE * surface_noise(places, self._offsets)
        return to_bytes(self._sampling.sample_in_graph(noise, denoise, self._precision)).view(-1, HEIGHT, WIDTH, 3)

    def _sizes(self, requests: Sequence[Request]) -> tuple[int, int]:
        """The most cells of its own that a game has, and the longest grids."""
        materials = [self._model.materials(request.appearance) for request in requests]
        return max(len(each.own.features) for each in materials), max(len(each.layout.grids) for each in materials)
