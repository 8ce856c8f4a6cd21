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
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.sampler import Sampler
from training.train.experiment import read_experiment

_TURN = Action(turn=5)
_MORE_ACTORS, _STEPS = (0, 100, 400, 1600), (1, 2, 4, 8)
_WARM_UPS = 3


def measure_scaling(game: Game, tics: int) -> dict[str, dict[str, float]]:
    """Milliseconds a frame, while the player turns on the spot at the start of a map."""
    first, pipeline = game.state.map, game.pipeline
    turn, sampler = partial(game.step, _TURN), pipeline.sampler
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
        pipeline.sampler = Sampler(sampler.denoiser, steps)
        figures["steps"][str(steps)] = _milliseconds(turn, tics // steps)
    large = Denoiser(**read_experiment(["large"]).architecture()).to(sampler.device, memory_format=torch.channels_last)
    pipeline.sampler = Sampler(large)
    figures["preset"]["large, untrained"] = _milliseconds(turn, tics if pipeline.on_device else 2)
    pipeline.sampler = sampler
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
        for size in (1, 4, 16, 64) if pipeline.on_device else (1, 4, 16):
            games += [stack.enter_context(game.fork()) for _ in range(size - len(games))]
            note("games in a batch", step_all)
            for each in rasterizers:
                note(f"guides in a batch, {each.name}", partial(each.draw_many, [one.state for one in games]))
            if pipeline.on_device and (batch := pipeline.on_device.batch):
                note("games in a batch, guides on the device", lambda: batch.draw().verdicts.cpu())  # noqa: B023
    return figures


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
