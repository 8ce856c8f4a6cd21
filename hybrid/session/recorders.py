"""The files that `play` writes as it goes: a video and a trace. Each keeps what it has if play is interrupted."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import imageio_ffmpeg

from logic.io.errors import UserError
from logic.io.files import replacing
from logic.world.action import TICS_PER_SECOND
from logic.world.camera import HEIGHT, WIDTH
from logic.world.state import WorldState
from renderer.conditions.history import Frame

_CODECS = {".mp4": "libx264", ".mkv": "libx264", ".mov": "libx264", ".webm": "libvpx-vp9", ".gif": "gif"}


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in _CODECS:
        raise UserError(f"{path}: a video's name must end in one of {', '.join(_CODECS)}.")


@contextmanager
def video_file(path: Path) -> Iterator[Callable[[Frame], None]]:
    check_video_name(path)
    codec = _CODECS[path.suffix.lower()]
    options = {"codec": codec, "quality": 8, "pix_fmt_out": "rgb8" if codec == "gif" else "yuv420p"}
    with (
        replacing(path) as temporary,
        closing(
            imageio_ffmpeg.write_frames(str(temporary.absolute()), (WIDTH, HEIGHT), fps=TICS_PER_SECOND, **options)
        ) as encoder,
    ):
        encoder.send(None)
        yield encoder.send


@contextmanager
def trace_file(path: Path) -> Iterator[Callable[[WorldState], object]]:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        yield lambda state: file.write(state.to_json() + "\n")
