"""Draws the pictures of the window and of the browser's page: python docs/draw_game.py"""

import io
import itertools
import os
from contextlib import closing
from pathlib import Path

import pygame
from PIL import Image

from hybrid import Action, Game
from hybrid.frontends.window.window import Window
from hybrid.session.commands import run_command
from training.benchmarks.browser import chromium_page, serving

DOCS = Path(__file__).parent


def draw_window() -> None:
    sheet, places = pygame.Surface((1440, 360)), itertools.count(0, 480)
    with Game(engine="native", skill=1) as game, closing(Window(game, False, has_title=True)) as window:

        def take() -> None:
            window.show()
            sheet.blit(pygame.transform.smoothscale(pygame.display.get_surface(), (480, 360)), (next(places), 0))

        take()
        window.resume()
        for action in game.instruct("find the exit"):
            window.play(action, may_skip=False)
            window.session.shows_map = game.state.tic == 350
            if window.session.shows_map:
                take()
        take()
    Image.frombytes("RGB", sheet.size, pygame.image.tobytes(sheet, "RGB")).save(DOCS / "window.webp", quality=85)


def draw_side_by_side() -> None:
    with Game() as game, closing(Window(game, False)) as window:
        run_command(window.session, "compare", "state")
        for action in [Action(forward=1)] * 60 + [Action(turn=5)] * 36 + [Action()] * 10:
            window.play(action)
        shown = pygame.display.get_surface().subsurface(0, 180, 960, 540)
        Image.frombytes("RGB", shown.size, pygame.image.tobytes(shown, "RGB")).save(DOCS / "compare.webp", quality=85)


def draw_page() -> None:
    with serving("--engine", "native", "--skill", 1) as (link, _), chromium_page() as page:
        page.goto(link)
        page.get_by_text("Click or press Enter to play").wait_for()
        for prompt in ("two imps in front of me", "wet floors"):
            page.locator("#prompt").fill(prompt)
            page.locator("#prompt").press("Enter")
            page.wait_for_function("() => !answers.lastChild.textContent.startsWith('>')", timeout=120_000)
        page.get_by_text("Click or press Enter to play").click()
        page.wait_for_timeout(2100)
        Image.open(io.BytesIO(page.screenshot())).save(DOCS / "browser.webp", quality=85)


if __name__ == "__main__":
    os.environ |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    draw_window()
    draw_side_by_side()
    draw_page()
