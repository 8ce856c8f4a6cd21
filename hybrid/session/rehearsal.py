"""A program that plays through the features that it is named, so that numba compiles them. kernels.py says why."""

import sys
from contextlib import suppress
from itertools import islice

import numpy as np
import psutil
import torch

from hybrid.game.game import Game
from hybrid.session.kernels import FEATURES, list_kernels
from logic.io.errors import UserError
from logic.world.action import Action
from logic.world.camera import HEIGHT, WIDTH
from logic.world.looks import LOOKS
from renderer.conditions.spec import Conditions
from renderer.models.blend.conditions import SPEC
from renderer.models.blend.denoiser import Denoiser
from renderer.models.blend.sampler import Sampler

_TICS = 40  # enough for a shot, and for repair to check the picture
_LOWEST_PRIORITY = getattr(psutil, "IDLE_PRIORITY_CLASS", 19)


def _denoise_nothing() -> None:
    """The game that is starting compiles the engine and the rasteriser first, so this does not."""
    blank = np.zeros((HEIGHT, WIDTH, SPEC.channels), np.uint8), np.zeros(SPEC.vector_size, np.float32)
    Sampler(Denoiser().requires_grad_(False)).sample([Conditions(SPEC, *blank)], [np.random.default_rng(0)])


def _play_through(game: Game, feature: str) -> None:
    player, actions = game.state.player, iter([Action(forward=1, attack=True, use=True)] * _TICS)
    match feature:
        case "geometry":
            game.grounding = feature
        case "state":
            game.stream.warm_up(game.state, "history", None)
            game.grounding = "history"
            for _ in range(3):
                game.step(Action(forward=1))
            game.grounding = feature
        case "look":
            light = {"light": "lamp", "x": player.x, "y": player.y, "z": player.eye_z, "colour": "orange"}
            game.edit({"set": "look", "to": ", ".join(LOOKS)}, light)
        case "dream":
            game.edit({"set": "materials.walls", "to": "marble"})
        case "camera":
            game.camera = "third"
            with suppress(UserError):  # there may be no OpenGL
                game.step(Action())
                game.camera = "isometric"
        case "agent":
            actions = game.instruct("kill a zombieman, then find the exit")
    with suppress(UserError):  # the agent may fail
        for action in islice(actions, _TICS):
            game.step(action)


def _rehearse(features: list[str]) -> None:
    torch.set_num_threads(1)
    if FEATURES[0] in features:
        _denoise_nothing()
        list_kernels(FEATURES[0])
    if len(features) > 1:  # no one is waiting for the rest
        psutil.Process().nice(_LOWEST_PRIORITY)
    with Game(engine="native", device="cpu", rasterizer="numba") as start:
        for feature in (each for each in features if each != FEATURES[0]):
            with start.fork() as game:
                _play_through(game, feature)
            list_kernels(feature)


if __name__ == "__main__":
    _rehearse(sys.argv[1:])
