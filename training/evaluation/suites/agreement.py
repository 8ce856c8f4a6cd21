"""`agreement`: moderngl's G-buffers against numba's, and the CUDA path's frames against the CPU's."""

import copy
import warnings
from dataclasses import replace

from logic.bots.explorer import Explorer
from logic.io.errors import UserError
from logic.world.action import Action
from logic.world.camera import VIEW_HEIGHT
from renderer.backends.torch.backend import TorchBackend
from renderer.conditions.history import Tic
from renderer.gbuffer.gl.rasterizer import GlRasterizer
from renderer.pipeline import Pipeline
from renderer.stream import CPU
from training.evaluation.metrics import psnr
from training.evaluation.rollout import Rollout
from training.evaluation.scores import Scores
from training.evaluation.settings import DEFAULT, EvalConfig
from training.held_out import HELD_OUT_MAPS
from training.record.console_events import keep_alive_commands

AGREEMENT, NUMBA, MODERNGL, ON_CUDA = "agreement", "numba", "moderngl", "the CUDA path"
MAPS = (*HELD_OUT_MAPS, "MAP01", "MAP07", "MAP12", "MAP19", "MAP26")
_VIEWS, _TICS_APART = 20, 30


def run(config: EvalConfig, map_name: str) -> Scores:
    """Each view's history is ViZDoom's frame before it."""
    scores, explorer, resident = Scores(map_name), Explorer(0), copy.copy(config.open()[1])
    resident.backends = [TorchBackend(resident.art, resident.appearance, resident.model.device), CPU]
    device_row = ON_CUDA if resident.model.device.type == "cuda" else f"{ON_CUDA}'s code, on this device"
    with Rollout(replace(config, device="cpu"), map_name, [DEFAULT]) as rollout:
        pipelines = {NUMBA: rollout.pipeline, device_row: resident} | _with_opengl(rollout.pipeline)
        for _ in range(config.scaled(_VIEWS)):
            for _ in range(_TICS_APART):
                before, action = rollout.state, explorer.act(rollout.state)
                rollout.skip(action, keep_alive_commands(before))
            drawn = {}
            for row, pipeline in pipelines.items():
                stream = pipeline.open_stream(DEFAULT.grounding, sampling=config.sampling)
                stream.show(rollout.last_truth, Tic(before, Action(), pipeline.rasterizer.draw(before)))
                drawn[row] = pipeline.draw([stream], [rollout.state], [action])[0]
                scores.add(AGREEMENT, row, "psnr", psnr(drawn[row].frame, rollout.truth))
            ours = drawn.pop(NUMBA)
            for row, other in drawn.items():
                scores.add(AGREEMENT, row, "psnr against numba on the CPU", psnr(other.frame, ours.frame))
            if MODERNGL in drawn:
                same = drawn[MODERNGL].gbuffer.pixels["material"] == ours.gbuffer.pixels["material"]
                scores.add(AGREEMENT, MODERNGL, "% the same material", 100 * same[:VIEW_HEIGHT].mean())
    return scores


def _with_opengl(pipeline: Pipeline) -> dict[str, Pipeline]:
    other = copy.copy(pipeline)
    try:
        other.rasterizer = GlRasterizer(pipeline.art, animate=False)
    except UserError as error:
        warnings.warn(f"{MODERNGL} is left out. {error}", stacklevel=1)
        return {}
    return {MODERNGL: other}
