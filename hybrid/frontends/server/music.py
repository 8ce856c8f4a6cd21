"""Turns a tune into a WAV file, since no browser plays MIDI. As a program, it does so from its input to its output."""

import asyncio
import os
import sys
from contextlib import suppress

from logic.audio.sounds import as_wav

_RATE, _MAX_SECONDS = 22050, 30  # samples a second; how long the synthesiser may take


async def synthesise(tune: bytes) -> bytes:
    """Returns nothing if it cannot be played. Another process does it, since the mixer holds Python's lock."""
    pipe, variables = (
        asyncio.subprocess.PIPE,
        os.environ | {"SDL_AUDIODRIVER": "dummy", "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL, env=variables
    )
    try:
        samples, _ = await asyncio.wait_for(process.communicate(tune), _MAX_SECONDS)
        return as_wav(samples, _RATE, 2) if samples else b""
    except TimeoutError:
        return b""
    finally:
        with suppress(ProcessLookupError):
            process.kill()


def _write_samples() -> None:
    from hybrid.frontends.window.music import samples_of

    sys.stdout.buffer.write(samples_of(sys.stdin.buffer.read(), _RATE))


if __name__ == "__main__":
    _write_samples()
