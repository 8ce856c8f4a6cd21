"""Chooses a device. Before "auto" trusts an accelerator, that must draw the frames that the CPU draws.

torch reports cards that it has no kernels for, half precision gives NaN on some, and MPS may misread weights that are
stored channels last. Only drawing shows these.
"""

import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.decor import Decor
from renderer.conditions.history import Tic
from renderer.forks import check_can_draw
from renderer.looks.branch import LookBranch
from renderer.models.folder import Model
from renderer.models.hub import find_model
from renderer.models.layout import SHIPPED
from renderer.pipeline import Pipeline
from renderer.stream import predict_frame
from renderer.trial_scene import trial_state

MIN_PSNR = 35.0  # dB; rounding to half precision leaves more than 50
_TURN = 4.0  # degrees between the two frames


def load_model(folder: str | Path | None = None, device: str = "auto") -> Model:
    check_can_draw()
    folder = find_model(folder)
    return Model.load(folder, choose_device(device, folder))


def choose_device(name: str, model: Path = SHIPPED) -> torch.device:
    """With "auto", an accelerator is chosen only if `model` draws on it as it does on the CPU."""
    name = str(name).strip().lower()
    available = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    available += ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    if name == "auto":
        best = next(each for each in ("cuda", "mps", "cpu") if each in available)
        return torch.device(best if best == "cpu" or passes_trial(best, model.absolute()) else "cpu")
    if name not in available:
        raise UserError(f"There is no device {name!r} here. Choose from: auto, {', '.join(available)}.")
    return torch.device(name)


@cache
def passes_trial(device: str, folder: Path) -> bool:
    """True if the model in `folder` draws on `device` as it does on the CPU. If not, a warning says why."""
    art = Art(WadStack())
    # Loading a network draws random weights first, and what a model warns of is for its real use to say.
    with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
        expected = _draw_frames(_open_pipeline(folder, "cpu", art))
        try:
            frames = _draw_frames(_open_pipeline(folder, device, art))
        except Exception as error:  # torch and its drivers raise no narrower class
            reason = f"it failed to draw a trial frame ({type(error).__name__}: {str(error).strip():.200})"
        else:
            worst = np.square(frames.astype(np.float32) - expected).mean((1, 2, 3)).max()
            if worst <= 255**2 / 10 ** (MIN_PSNR / 10):
                return True
            reason = f"its trial frame is not the CPU's ({10 * np.log10(255**2 / worst):.0f} dB)"
    reason = " ".join(reason.split())
    warnings.warn(f'Using the CPU instead of "{device}", because {reason}.', stacklevel=1)
    return False


def _open_pipeline(folder: Path, device: str, art: Art) -> Pipeline:
    return Pipeline(Model.load(folder, device), art)


def _draw_frames(pipeline: Pipeline) -> NDArray[np.uint8]:
    """Each frame model draws a first frame, and one with a look at its lowest level, where it has most to do.

    Both are drawn as play draws them, and again with the network by itself, as guidance and training run it.
    """
    first, action = trial_state(pipeline.art), Action(turn=_TURN)
    turned = replace(first.player, angle=first.player.angle + _TURN)
    second = replace(first, tic=1, clock=1, player=turned)
    with suppress(UserError):  # a damaged look branch must not stop what uses no look, such as training it again
        LookBranch.of_model(pipeline.model.folder, pipeline.model.device)
        second = replace(second, decor=Decor(look="fog 0.5"))
    lowest, frames = {model: level for level, model in reversed(pipeline.frame_models.items())}, []
    for level in lowest.values():
        stream = pipeline.open_stream(level)
        for state in (first, second):
            frames.append(predict_frame(stream, Tic(state, action, pipeline.gbuffer(state))).frame)
            frames.append(pipeline.draw([stream], [state], [action])[0].frame)
    return np.stack(frames)
