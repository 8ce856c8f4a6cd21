"""What every environment's observations have in common."""

import numpy as np
from gymnasium import spaces

from logic.io.errors import UserError
from logic.world.camera import HEIGHT, WIDTH


def frame_space() -> spaces.Box:
    return spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8)


def wants_real_frames(frames: str) -> bool:
    if (name := str(frames).strip().lower()) not in ("real", "neural"):
        raise UserError(f'frames is "real" or "neural", not {frames!r}.')
    return name == "real"


def check_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise UserError(f'render_mode is "rgb_array" or None, not {render_mode!r}.')
    return render_mode
