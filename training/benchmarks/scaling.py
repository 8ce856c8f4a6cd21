"""How a frame's cost grows with the map, the actors, the steps and the batch. All of it is on the native engine."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from itertools import cycle, islice

import torch

from hybrid.game.game import Game
from hybrid.game.rasterizers import RASTERIZERS
from logic.io.errors import UserError
from logic.wad.level import read_level
from logic.world.action import Action
from renderer.backends.torch.backend import TorchBackend
from renderer.backends.torch.tensors import Tensors
from renderer.conditions.grounding import Grounding
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.model import BlendModel
from renderer.models.frame_model import FrameModel
from renderer.models.sampling import Sampling
from training.train.experiment import read_experiment

_TURN = Action(turn=5)
_MORE_ACTORS, _STEPS = (0, 100, 400, 1600), (1, 2, 4, 8)
_WARM_UPS = 3


def measure_scaling(game: Game, tics: int) -> dict[str, dict[str, float]]:
    """Milliseconds a frame, while the player turns on the spot at the start of a map."""
    first, pipeline = game.state.map, game.pipeline
    turn, device = partial(game.step, _TURN), pipeline.model.device
    figures: dict[str, dict[str, float]] = {name: {} for name in ("lines in the map", "actors", "steps", "preset")}
    by_size = sorted((len(read_level(game.wads, name).lines), name) for name in game.wads.iwad.maps)
    for lines, name in (by_size[third * (len(by_size) - 1) // 3] for third in range(4)):
        _start(game, name)
        figures["lines in the map"][f"{lines} ({name})"] = _milliseconds(turn, tics)
    for more in _MORE_ACTORS:
        _start(game, first)
        game.edit(*({"spawn": "doomimp", "x": each.x, "y": each.y} for each in islice(cycle(game.state.actors), more)))
        figures["actors"][str(len(game.state.actors))] = _milliseconds(turn, tics)
    _start(game, first)
    for steps in _STEPS:
        figures["steps"][str(steps)] = _milliseconds(_turn_in_own_stream(game, steps), tics // steps)
    large = Denoiser(**read_experiment(["large"]).architecture()).to(device, memory_format=torch.channels_last)
    times = tics if device.type == "cuda" else 2
    figures["preset"]["large, untrained"] = _milliseconds(_turn_in_own_stream(game, 1, BlendModel(large)), times)
    return figures | _batches(game, tics)


def _batches(game: Game, tics: int) -> dict[str, dict[str, float]]:
    pipeline, rasterizers = game.pipeline, []
    figures: dict[str, dict[str, float]] = {}
    for kind in RASTERIZERS.values():
        with suppress(UserError):
            rasterizers.append(kind(pipeline.art))

    def step_all() -> None:
        for each in games:
            each.skip(_TURN)
        Game.draw_together(games, [_TURN] * len(games))

    def note(what: str, work: Callable[[], object]) -> None:
        figures.setdefault(what, {})[str(size)] = _milliseconds(work, max(tics // size, 10)) / size

    with ExitStack() as stack:
        games = [game]
        for size in (1, 4, 16, 64) if pipeline.model.device.type == "cuda" else (1, 4, 16):
            games += [stack.enter_context(game.fork()) for _ in range(size - len(games))]
            note("games in a batch", step_all)
            for each in rasterizers:
                note(f"guides in a batch, {each.name}", partial(each.draw_many, [one.state for one in games]))
            if isinstance(backend := pipeline.backends[0], TorchBackend) and backend.latest:
                note("games in a batch, guides on the device", partial(_draw_held, backend.latest))
    return figures


def _draw_held(tensors: Tensors) -> None:
    """Builds conditions and runs the network on what the device already holds, and waits for it."""
    tensors.build_conditions()
    tensors.predict()[:, 0, 0].cpu()


def _turn_in_own_stream(game: Game, steps: int, model: FrameModel | None = None) -> Callable[[], object]:
    stream = game.pipeline.open_stream(Grounding.named(game.grounding), sampling=Sampling(steps), own_model=model)
    stream.appearance = game.stream.appearance
    return lambda: game.pipeline.draw([stream], [game.engine.step(_TURN)], [_TURN])


def _start(game: Game, name: str) -> None:
    game.restart(name)
    game.edit({"set": "player.health", "to": 999})


@torch.inference_mode()
def _milliseconds(work: Callable[[], object], times: int) -> float:
    for _ in range(_WARM_UPS):
        work()
    start, times = time.perf_counter(), max(times, 1)
    for _ in range(times):
        work()
    return 1000 * (time.perf_counter() - start) / times
