"""An OpenGL context that needs no window, and the tables and programs that are put in it."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logic.io.errors import UserError
from logic.world import camera
from renderer.gbuffer.pixels import SHADES, SKY_DEPTH, PixelClass

ROW = 4096  # the width of the textures that hold long tables
_CLIP_DISTANCES = (0x3000, 0x3001)
_WAY_OUT = 'The rasteriser "numba" needs no OpenGL, except for the isometric camera.'
_FORMATS = {"float32": "f4", "int32": "i4", "uint32": "u4"}


def with_context(work: Callable[[Any], None]) -> None:
    """The context lives on a thread of its own, where it cannot displace a window's, and any thread can use it."""

    def checked() -> None:
        work(context := _open_context(os.getpid()))
        # OpenGL raises nothing. It goes on without what it could not make, and draws a wrong picture.
        if (error := context.error) != "GL_NO_ERROR":
            raise UserError(f"The OpenGL driver could not draw this game: {error}. {_WAY_OUT}")

    _thread(os.getpid()).submit(checked).result()


def is_software() -> bool:
    """Whether the driver is one of Mesa's that draw on the CPU."""
    names: list[str] = []
    with_context(lambda context: names.append(context.info["GL_RENDERER"]))
    return names[0].startswith(("llvmpipe", "softpipe"))


@cache
def _thread(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "opengl")


@cache
def _open_context(process: int) -> Any:
    """On Linux through EGL, which works with a desktop or without one."""
    try:
        import moderngl

        backend: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
        context: Any = moderngl.create_context(330, standalone=True, **backend)
    except Exception as error:  # glcontext raises no narrower class
        raise UserError(
            f"OpenGL 3.3 cannot be started: {str(error).strip()}. It needs the Python package moderngl, and on Linux "
            "your GPU's driver or Mesa: apt install libegl1 libgl1 libgl1-mesa-dri"
        ) from error
    context.gc_mode = "context_gc"  # the collector may run in any thread, where the context is not current
    context.enable(moderngl.DEPTH_TEST)
    for distance in _CLIP_DISTANCES:
        context.enable_direct(distance)
    return context


def table(context: Any, values: NDArray[Any]) -> Any:
    """A texture of (entries, 1 to 4) values, for the shaders' `place`."""
    padded = np.pad(values, ((0, -len(values) % ROW), (0, 0)))
    rows, max_rows = len(padded) // ROW, context.info["GL_MAX_TEXTURE_SIZE"]
    if rows > max_rows:
        raise UserError(
            f"This game needs a texture of {rows:,} rows, and the OpenGL driver allows {max_rows:,}. {_WAY_OUT}"
        )
    texture = context.texture((ROW, rows), values.shape[1], padded, dtype=_FORMATS[values.dtype.name])
    texture.filter = context.NEAREST, context.NEAREST
    return texture


def program(context: Any, name: str, constants: dict[str, float]) -> Any:
    """`name`.glsl holds both stages."""
    names = "WIDTH", "VIEW_HEIGHT", "CENTRE_X", "CENTRE_Y", "FOCAL_X", "FOCAL_Y", "PIXEL_ASPECT", "NEAREST_SPRITE"
    shared = {name: getattr(camera, name) for name in names} | {each.name: each.value for each in PixelClass}
    defined = shared | {"ROW": ROW, "SHADES": SHADES, "SKY_DEPTH": SKY_DEPTH} | constants
    head = "".join(f"#define {key} ({value})\n" for key, value in defined.items())
    text = "".join(Path(__file__).with_name(f"{file}.glsl").read_text(encoding="utf-8") for file in ("view", name))
    return context.program(*(f"#version 330\n#define {stage}\n{head}{text}" for stage in ("VERTEX", "FRAGMENT")))
