"""The latent transformer and its autoencoder as a `FrameModel`."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from logic.wad.art import Art
from logic.wad.level import Level
from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from logic.world.hiding import PLACE_FIELDS
from renderer.appearance.look_up import Appearance
from renderer.conditions.grounding import Grounding
from renderer.conditions.history import Frame
from renderer.conditions.rays import map_code
from renderer.conditions.request import Request
from renderer.conditions.spec import Conditions, ConditionSpec
from renderer.gbuffer.tensors import GBuffers
from renderer.models.belief.network import BeliefNetwork
from renderer.models.belief.tracker import Tracker
from renderer.models.frame_model import DeviceNetwork, FrameModel
from renderer.models.guidance import Guidance
from renderer.models.latent.autoencoder import COLUMNS, GREY_LEVELS, ROWS, VIEW_ROWS, Autoencoder
from renderer.models.latent.cell_inputs import CellInputs, bar_boxes
from renderer.models.latent.conditions import GLOBALS, LAYOUT, latent_spec
from renderer.models.latent.fused import FusedDecoder, with_kernels
from renderer.models.latent.history import LatentHistory, Prediction
from renderer.models.latent.recall import BLANK, cell_depths, with_belief
from renderer.models.latent.transformer import Given, Prepared, Transformer
from renderer.models.sampling import PURE_NOISE, to_bytes
from renderer.repair import recovery


class LatentModel(FrameModel):
    """One level of it. The two levels share their weights, and at `history` the spec has no field of the state.

    A `belief` serves `history` alone. Without one, or while it is doubted, that draws from its frames alone.
    """

    name, network_class = "transformer", Transformer
    reads_only_its_vector = True

    def __init__(
        self,
        network: Transformer,
        autoencoder: Autoencoder,
        art: Art,
        level: Grounding,
        belief: BeliefNetwork | None = None,
    ) -> None:
        self._belief = belief if level == Grounding.HISTORY and network.config.recalls else None
        self.network, self.autoencoder, self._bar = network, autoencoder, bar_boxes(art)
        self.spec = latent_spec(network.config.context, level, art, network.config.own_fields)
        self.needs_first_frame, self.vector_size = level == Grounding.HISTORY, self.spec_of(network).vector_size
        self._homes = {int(code): name for code, name in (network.config.home_maps or {}).items()}
        blank = torch.zeros(autoencoder.channels, ROWS, COLUMNS, device=network.device)
        with torch.no_grad():
            self._blank = [blank] * 2, [network.keys_and_values(blank[None])[0]] * network.config.context

    @staticmethod
    def spec_of(network: Transformer) -> ConditionSpec:
        return latent_spec(network.config.context, own=network.config.own_fields)

    @staticmethod
    def levels_of(network: Transformer) -> list[Grounding]:
        return [Grounding.HISTORY, Grounding.STATE][: 1 + network.config.knows_state]

    @property
    def path(self) -> str:
        decoder = ", and its heavy layers as numba kernels" * bool(self._fused)
        return f"{type(self.network).__name__} as torch on {self.network.device.type}{decoder}"

    def open_history(self) -> LatentHistory:
        return LatentHistory(self.spec.context, self._encoder, self.network.keys_and_values, self.tracker)

    def prepare(self, appearance: Appearance) -> None:
        if self.tracker:
            self.tracker.locator(threads=False)

    @cached_property
    def tracker(self) -> Tracker | None:
        return Tracker(self._belief) if self._belief else None

    def home_maps_missed(self, level: Level) -> list[str]:
        return [] if map_code(level) in self._homes else sorted(self._homes.values())

    def has_drifted(self, request: Request) -> bool:
        """At `history` it has no estimate from the state, and away from home that is too poor to judge a frame by."""
        prediction = cast(LatentHistory, request.history).prediction
        state = request.tic.state
        is_placed = map_code(state.level) in self._homes and state.hidden.isdisjoint(PLACE_FIELDS)
        if not prediction or request.level == Grounding.HISTORY or not is_placed:
            return False
        drawn, expected = (each[0, :VIEW_ROWS].flatten().cpu().numpy() for each in prediction[1:3])
        return recovery.layouts_disagree(GREY_LEVELS * drawn, GREY_LEVELS * expected)

    @torch.inference_mode()
    def predict(self, requests: Sequence[Request], conditions: Sequence[Conditions]) -> Sequence[Frame]:
        sampling, network = requests[0].sampling, self._player
        denoise = partial(_denoise, network)

        def prepared(hidden: str = "") -> Prepared:
            shown = [each.hiding(lambda field: field.source == hidden) if hidden else each for each in conditions]
            return network.prepare(self.given(requests, [each.vector for each in shown]))

        whole, scales = prepared(), {"actions": sampling.guidance.actions, "state": sampling.guidance.state}
        unguided = [(scale, partial(denoise, prepared(name))) for name, scale in scales.items() if scale != 1]
        latents = sampling.sample(self.starting_noise(requests), partial(denoise, whole), unguided)
        frames = torch.from_numpy(np.stack([*map(self._fused, latents)])) if self._fused else self.decode(latents)
        note_predictions(requests, latents, whole.from_state.permute(0, 3, 1, 2), frames[:, VIEW_HEIGHT:].clone())
        return list(frames.cpu().numpy())

    @torch.no_grad()
    def count_multiplies(self, conditions: Conditions) -> float:
        """Those of one denoising step and of the decoder."""
        given = self.given_from([self._blank], [self.whole_vector(conditions.vector)], [BLANK] * bool(self.tracker))
        with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH):
            self.decode(_denoise(self.network, self.network.prepare(given), given.last, PURE_NOISE))
        return counter.get_total_flops() / 2

    def device_network(self, requests: Sequence[Request], precision: torch.dtype) -> DeviceNetwork | None:
        can_record = type(self) is LatentModel and requests[0].sampling.guidance == Guidance()
        return _DeviceTransformer(self, requests, precision) if can_record else None

    def given(self, requests: Sequence[Request], vectors: Sequence[NDArray[np.float32]]) -> Given:
        histories, tracker = [cast(LatentHistory, request.history) for request in requests], self.tracker
        vectors, sketches = [*map(self.whole_vector, vectors)], [BLANK] * len(requests) * bool(tracker)
        for row, history in enumerate(histories):
            belief = history.next_belief(vectors[row][LAYOUT["action"]], float(vectors[row][LAYOUT["turns"].start]))
            if tracker and belief and belief.pose is not None and not belief.doubt:
                vectors[row], sketches[row] = with_belief(vectors[row], belief, tracker), tracker.sketch(belief.pose)
        pasts = [(each.latents, each.cache) if each.past else self._blank for each in histories]
        return self.given_from(pasts, vectors, sketches)

    def given_from(
        self,
        pasts: Sequence[tuple[list[Tensor], list[Tensor]]],
        vectors: Sequence[NDArray[np.float32]],
        sketches: Sequence[NDArray[np.float32]],
    ) -> Given:
        """Each of `pasts` is a history's latents and its cache."""
        last, before_last = (torch.stack([latents[age] for latents, _ in pasts]) for age in range(2))
        cache = torch.stack([torch.stack(cache) for _, cache in pasts])
        return Given(last, before_last, cache, *self.inputs_of(np.stack(vectors), sketches))

    def whole_vector(self, vector: NDArray[np.float32]) -> NDArray[np.float32]:
        """A vector of either level, with zeros for the fields that it lacks."""
        return np.pad(vector, (0, self.vector_size - len(vector)))

    def inputs_of(self, vectors: NDArray[np.float32], sketches: Sequence[NDArray[np.float32]] = ()) -> list[Tensor]:
        """The fields of `Given` that are not history. Training and play both take them from here."""
        depths = cell_depths(sketches) if sketches else np.zeros((len(vectors), VIEW_ROWS, COLUMNS), np.float32)
        cells = CellInputs.of(vectors, depths, self._homes, self._bar, self.network.config.table_size)
        modulating = np.hstack([vectors[:, GLOBALS], vectors[:, LAYOUT.vector_size :]])
        arrays = modulating, *cells, np.array(sketches, np.float32)
        return [torch.from_numpy(each).to(self.network.device) for each in arrays]

    def starting_noise(self, requests: Sequence[Request]) -> Tensor:
        shape = self.autoencoder.channels, ROWS, COLUMNS
        noise = np.stack([request.random.standard_normal(shape, np.float32) for request in requests])
        return torch.from_numpy(PURE_NOISE * noise).to(self.network.device)

    def decode(self, latents: Tensor) -> Tensor:
        return to_bytes(self.autoencoder.decode(latents).float()).permute(0, 2, 3, 1)

    @cached_property
    def _player(self) -> Transformer:
        return with_kernels(self.network) if self.network.device.type == "cpu" else self.network

    @cached_property
    def _encoder(self) -> Autoencoder:
        return with_kernels(self.autoencoder) if self.autoencoder.device.type == "cpu" else self.autoencoder

    @cached_property
    def _fused(self) -> FusedDecoder | None:
        return FusedDecoder(self.autoencoder) if FusedDecoder.fits(self.autoencoder) else None


def _denoise(network: Transformer, prepared: Prepared, noisy: Tensor, sigma: float) -> Tensor:
    return network(noisy, noisy.new_full((len(noisy),), sigma), prepared)[0]


def note_predictions(requests: Sequence[Request], latents: Tensor, from_state: Tensor, bars: Tensor) -> None:
    """Each history uses its own when the frame is pushed, and until then is as it was."""
    for request, *own in zip(requests, latents, from_state, bars, strict=True):
        cast(LatentHistory, request.history).prediction = Prediction(request.tic, *own)


class _DeviceTransformer:
    """Its inputs and outputs are tensors that last. The positional encoding is computed on the host."""

    def __init__(self, model: LatentModel, requests: Sequence[Request], precision: torch.dtype) -> None:
        self._model, self._sampling, self._precision = model, requests[0].sampling, precision
        self._given = model.given(requests, [np.zeros(model.vector_size, np.float32)] * len(requests))
        self._noise, self._latents, self._from_state = (torch.zeros_like(self._given.last) for _ in range(3))
        self._bars = self._noise.new_zeros(len(requests), HEIGHT - VIEW_HEIGHT, WIDTH, 3, dtype=torch.uint8)

    def fits(self, requests: Sequence[Request]) -> bool:
        return True

    def load(self, requests: Sequence[Request]) -> None:
        for held, new in zip(
            self._given, self._model.given(requests, [each.vector() for each in requests]), strict=True
        ):
            held.copy_(new)
        self._noise.copy_(self._model.starting_noise(requests))
        note_predictions(requests, self._latents, self._from_state, self._bars)

    def __call__(self, pixels: Tensor, vectors: Tensor, gbuffers: GBuffers, behind: GBuffers) -> Tensor:
        model, precision = self._model, self._precision
        prepared = model.network.prepare(self._given)
        self._latents.copy_(
            self._sampling.sample_in_graph(self._noise, partial(_denoise, model.network, prepared), precision)
        )
        self._from_state.copy_(prepared.from_state.permute(0, 3, 1, 2))
        with torch.autocast(vectors.device.type, precision, precision != torch.float32, cache_enabled=False):
            frames = model.decode(self._latents)
        self._bars.copy_(frames[:, VIEW_HEIGHT:])
        return frames
