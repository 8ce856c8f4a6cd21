"""Screenshots, and clips of what has just happened."""

import threading
from collections import deque
from pathlib import Path

from PIL import Image

from hybrid.home import new_in_data_folder
from hybrid.session.recorders import video_file
from logic.io.errors import UserError
from logic.io.files import replacing
from logic.world.action import TICS_PER_SECOND
from renderer.conditions.history import Frame

CLIP_SECONDS, _ENLARGED = 10, 3


class Captures:
    """Keeps the latest frames, and writes screenshots and clips to the data folder."""

    def __init__(self) -> None:
        self.frames: deque[Frame] = deque(maxlen=CLIP_SECONDS * TICS_PER_SECOND)  # one for each tic
        self.notices: deque[str] = deque()
        self._writer: threading.Thread | None = None

    def screenshot(self, frame: Frame) -> Path:
        picture, path = Image.fromarray(frame), new_in_data_folder("screenshot", ".png")
        with replacing(path) as temporary:
            picture.resize((picture.width * _ENLARGED, picture.height * _ENLARGED), Image.Resampling.NEAREST).save(
                temporary
            )
        return path

    def clip(self) -> None:
        """Play goes on while it is written."""
        if not self.frames or (self._writer and self._writer.is_alive()):
            raise UserError("The last clip is still being written." if self.frames else "Nothing has been played yet.")
        self._writer = threading.Thread(
            target=self._write, args=(list(self.frames), new_in_data_folder("clip", ".mp4"))
        )
        self._writer.start()

    def finish(self) -> None:
        if self._writer:
            self._writer.join()

    def _write(self, frames: list[Frame], path: Path) -> None:
        try:
            with video_file(path) as film:
                for frame in frames:
                    film(frame)
            self.notices.append(f"Wrote {path}")
        except (UserError, OSError) as error:
            self.notices.append(f"The clip could not be written: {error}")
