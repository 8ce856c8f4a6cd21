"""Times `serve` from a real Chromium on this machine."""

import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from random import Random
from typing import Any

import numpy as np

from logic.io.errors import UserError

# Notes when the page draws, whatever it says of itself.
_NOTE_FRAMES = """window.drawn = []; const draw = CanvasRenderingContext2D.prototype.drawImage;
CanvasRenderingContext2D.prototype.drawImage = function (...given) {
  drawn.push(performance.now());
  draw.apply(this, given);
};"""


def can_drive_chromium() -> bool:
    return bool(find_spec("playwright") and shutil.which("chromium"))


@contextmanager
def serving(*flags: object) -> Iterator[tuple[str, subprocess.Popen]]:
    """The link, and the server's process."""
    command = [sys.executable, "-m", "hybrid", "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (link := next((line.split()[-1] for line in server.stdout or () if line.startswith("Open ")), "")):
                raise UserError("The server did not start.")
            yield link, server
        finally:
            server.send_signal(signal.SIGTERM)


@contextmanager
def chromium_page() -> Iterator[Any]:
    try:
        from playwright.sync_api import sync_playwright
    except ModuleNotFoundError as error:
        raise UserError("This needs playwright and Chromium. Install the first with: pip install playwright") from error

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        yield _new_page(browser)


def _new_page(browser: Any) -> Any:
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.add_init_script(_NOTE_FRAMES)
    return page


def begin_playing(page: Any, link: str) -> None:
    page.goto(link)
    page.get_by_text("Click or press Enter to play").click()
    page.locator("#veil").wait_for(state="hidden")


def time_browser(engine: str | None = None, seconds: float = 30) -> dict[str, float]:
    """A delay runs from the page's key event to its drawing of the first frame that the key went into."""
    random = Random(0)
    with serving("--skill", 1, *(("--engine", engine) if engine else ())) as (link, _), chromium_page() as page:
        begin_playing(page, link)
        page.wait_for_timeout(2000)
        before, start = page.evaluate("drawn.length"), time.perf_counter()
        while time.perf_counter() - start < seconds:
            page.keyboard.press(
                random.choice(["ArrowLeft", "ArrowLeft", "ArrowRight", "w", "s"]), delay=random.uniform(100, 200)
            )
        rate = (page.evaluate("drawn.length") - before) / (time.perf_counter() - start)
        delays = page.evaluate("import('./page.js').then((page) => page.delays)")
        longest = _longest_frame_beside_a_dream(page, link)
    figures = {"frames a second": rate, "keys": len(delays), "longest frame while another tab dreams, ms": longest}
    figures |= {
        f"key to frame, ms, {name}": np.percentile(delays, share)
        for name, share in (("median", 50), ("p95", 95), ("worst", 100))
    }
    return {name: round(float(each), 1) for name, each in figures.items()}


def _longest_frame_beside_a_dream(page: Any, link: str) -> float:
    (dreamer := _new_page(page.context.browser)).goto(link)
    dreamer.get_by_text("Click or press Enter to play").wait_for()
    before = page.evaluate("drawn.length")
    dreamer.get_by_text("New dream").click()
    dreamer.locator("#answers").get_by_text("Dream ").wait_for(timeout=600_000)
    return float(np.diff(page.evaluate("[...drawn, performance.now()]")[before - 1 :]).max())
