"""Doom whose world is explicit state and whose picture is drawn by a diffusion model."""

from typing import TYPE_CHECKING, Any

import gymnasium

from logic.io.errors import UserError
from logic.world.action import Action

if TYPE_CHECKING:
    from hybrid.game.game import Game

__all__ = ["Action", "Game", "UserError"]

gymnasium.register(
    "HybridDoom-v0", "hybrid.env.environment:DoomEnv", vector_entry_point="hybrid.env.vector_environment:DoomVectorEnv"
)


def __getattr__(name: str) -> Any:
    # torch takes seconds to import, which `--help` should not wait for.
    if name == "Game":
        from hybrid.game.game import Game

        return Game
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
