"""Shows the window while the game is still being loaded. It imports nothing slow."""

import itertools
from collections.abc import Callable

import pygame

from hybrid.frontends.window.screen import CHOSEN, DIM, Screen
from hybrid.session.jobs import Job, Result, wait_for

_PAINT_EVERY = 4  # tics; painting takes Python's lock from the work


def while_opening(work: Callable[[], Result], footnote: str = "") -> Result:
    """Does the work, whose reports the window shows. Closing the window interrupts it."""
    screen, tics = Screen(), itertools.count()
    pygame.display.set_caption("Hybrid Doom")

    def show(job: Job | None = None) -> None:
        if pygame.event.get(pygame.QUIT):
            pygame.display.iconify()  # the work ends only at its next report
            raise KeyboardInterrupt
        if next(tics) % _PAINT_EVERY:
            return
        screen.surface.fill("black")
        screen.write("HYBRID DOOM", 0.25, 3.2, CHOSEN)
        screen.progress(job.title if job else "Starting", job.share if job else None)
        screen.write(footnote, 0.93, 0.9, DIM)
        pygame.display.flip()

    show()
    return wait_for("Starting", work, show)
