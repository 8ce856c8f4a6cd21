"""The tensors that a batch of games keeps on the device, and a graph for each operation on them."""

import torch
from torch import Tensor
from torch.nn import functional

from logic.world.camera import HEIGHT, VIEW_HEIGHT, WIDTH
from logic.world.state import Style
from renderer.backends.backend import DriftCheck, MemoryWrite
from renderer.backends.torch import graph
from renderer.backends.torch.appearance import Appearances
from renderer.backends.torch.memory import Memories
from renderer.backends.torch.repair import Counters, disagrees
from renderer.backends.torch.reprojection import ROWS_BEFORE_ACTORS, reproject
from renderer.conditions.grounding import Grounding
from renderer.conditions.pixel_fields import HALF_NEAR
from renderer.conditions.spec import ON, ConditionSpec
from renderer.gbuffer.pixels import GBuffer, PixelClass
from renderer.gbuffer.tensors import WORDS, GBuffers, by_game
from renderer.models.frame_model import DeviceNetwork
from renderer.repair.counters import CounterRepair


class Tensors:
    """The host fills the inputs and calls an operation, which reads and writes only these."""

    def __init__(
        self,
        spec: ConditionSpec,
        network: DeviceNetwork,
        appearances: Appearances | None,
        memories: Memories | None,
        relight: Tensor,
        games: int,
        actors: int,
    ) -> None:
        self._spec, self._relight, device = spec, relight, relight.device
        self.network, self.appearances, self.memories = network, appearances, memories
        self.counters: dict[CounterRepair, Counters] = {}
        self.held: list[GBuffer | None] = [None] * games  # the G-buffer that each game last sent

        def zeros(*size: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(games, *size, dtype=dtype, device=device)

        self.gbuffers, self.behind, self.old_gbuffers = (
            zeros(HEIGHT, WIDTH, WORDS, dtype=torch.int32) for _ in range(3)
        )
        self.last, self.before_last, self.frames, self._lit = (
            zeros(HEIGHT, WIDTH, 3, dtype=torch.uint8) for _ in range(4)
        )
        self.pixels, self._known = zeros(HEIGHT, WIDTH, spec.channels, dtype=torch.uint8), zeros(HEIGHT, WIDTH).bool()
        self.vectors, self.headings = zeros(spec.vector_size), zeros(2)
        self.motion = zeros(ROWS_BEFORE_ACTORS + actors, 3)
        self.levels, self.checks, self.writes = (zeros(dtype=torch.int64) for _ in range(3))
        self.has_past, self.recalls, self.has_unknown = (zeros(dtype=torch.bool) for _ in range(3))
        # They are recorded now, while their warm-up has no game's data to spoil.
        self.build_conditions = graph.as_graph(self._build_conditions, device)
        self.predict = graph.as_graph(self._predict, device)
        if appearances:
            self.check_drift = graph.as_graph(self._check_drift, device)
        if memories:
            self.remember = graph.as_graph(self._remember, device)

    def _build_conditions(self) -> Tensor:
        now, in_view = GBuffers.of(self.gbuffers), torch.arange(HEIGHT, device=self.last.device)[:, None] < VIEW_HEIGHT
        has_past, has_geometry = by_game(self.has_past), by_game(self.levels >= Grounding.GEOMETRY)
        last = _where(has_past, self.last)
        moved, tracked = reproject(last, GBuffers.of(self.old_gbuffers), now, self.motion, self._relight)
        tracked = tracked & has_past & has_geometry
        fields = self._appearance(now, in_view) | self._geometry(now)
        fields["last"], fields["reprojected"] = last, moved.where(tracked[..., None], last)
        fields["before_last"] = _where(has_past & (self._spec.context > 1), self.before_last)
        fields["tracked"] = ON * (tracked | (has_past & ~in_view))
        for field in self._spec.pixels:
            values = field.compute_on_device(now) if field.compute_on_device else fields[field.name]
            values = values.to(torch.uint8).view(*now.kind.shape, field.size)
            self.pixels[..., self._spec[field.name]] = _where(by_game(self.levels >= field.level), values)
        return self.pixels

    def _appearance(self, now: GBuffers, in_view: Tensor) -> dict[str, Tensor]:
        has_materials, is_clear = by_game(self.levels == Grounding.MATERIALS), now.style != Style.SOLID
        learned, lit, unlit, behind = torch.zeros_like(self._known), *[torch.zeros_like(self._lit)] * 3
        if self.appearances:
            learned, lit, unlit = self.appearances.look_up(now)
            behind = _where(is_clear, self.appearances.look_up(GBuffers.of(_where(is_clear, self.behind)))[1])
        learned = learned & has_materials
        self.has_unknown.copy_((~learned & (now.kind < PixelClass.ACTOR) | ~has_materials).flatten(1).any(1))
        known, bar_known, remembered = learned & in_view, learned & ~in_view, torch.zeros_like(now.shade)
        bar, lit, unlit = _where(bar_known, unlit), _where(known, lit), _where(known, unlit)
        if self.memories:
            recalled = self.memories.recall(now, by_game(self.recalls & self.has_unknown) & ~known, self._relight)
            scale, old_lit, old_unlit = map(_with_bar, (recalled[0] + 1, *recalled[1:]))
            known, lit, unlit = known | (scale > 0), lit | old_lit, unlit | old_unlit
            remembered = (128 * scale).clamp(max=ON)
        self._known.copy_(known)
        self._lit.copy_(lit)
        masks = {"known": ON * known, "bar_known": ON * bar_known, "remembered": remembered}
        return {"lit": lit, "unlit": unlit, "behind": behind, "bar": bar} | masks

    def _geometry(self, now: GBuffers) -> dict[str, Tensor]:
        cos, sin = map(by_game, self.headings.unbind(1))
        return {
            "styles": torch.stack([ON * (now.style == style) for style in Style if style != Style.SOLID], -1),
            "nearness": ON * HALF_NEAR / (HALF_NEAR + now.depth),
            "light": ON - 8 * now.shade,
            "class": 36 * (now.kind.int() + 1),
            "normal": 128 + torch.stack([now.normal_x * sin - now.normal_y * cos, now.normal_z.float()], -1),
        }

    def _predict(self) -> Tensor:
        now = GBuffers.of(self.gbuffers)
        behind = GBuffers.of(_where(now.style != Style.SOLID, self.behind))
        return self.frames.copy_(self.network(self.pixels, self.vectors, now, behind))

    def _check_drift(self) -> Tensor:
        assert self.appearances
        known, lit, _ = self.appearances.look_up(GBuffers.of(self.gbuffers))
        as_given = by_game(self.checks == DriftCheck.CONDITIONS)
        failed = disagrees(self.frames, self._lit.where(as_given[..., None], lit), self._known.where(as_given, known))
        return failed & (self.checks != DriftCheck.NONE)

    def _remember(self) -> Tensor:
        assert self.memories
        writes_all = self.writes == MemoryWrite.ALL
        writers = writes_all | (self.writes == MemoryWrite.UNKNOWN) & self.has_unknown
        self.memories.remember(self.frames, GBuffers.of(self.gbuffers), writers, by_game(writes_all) | ~self._known)
        return writers


def _where(mask: Tensor, channels: Tensor) -> Tensor:
    return channels * mask[..., None]


def _with_bar(view: Tensor) -> Tensor:
    return functional.pad(view, [0, 0] * (view.dim() - 2) + [0, HEIGHT - VIEW_HEIGHT])
