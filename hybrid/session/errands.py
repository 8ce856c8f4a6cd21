"""`Errands` runs a player's commands so that play goes on while a slow one is prepared."""

import torch

from hybrid.session.commands import COMMANDS, Errand, begin_command
from hybrid.session.jobs import Job
from hybrid.session.session import Session
from logic.io.errors import UserError

_AT_ONCE = 0.005  # seconds; what was prepared before is done within the same tic


class Errands:
    """One is prepared at a time, and it is finished between two tics."""

    def __init__(self, session: Session) -> None:
        self._session, self._threads = session, torch.get_num_threads()
        self._pending: tuple[str, Errand] | None = None
        self.job: Job | None = None
        self.shares = 1  # into which the cores are divided; this game has one

    def ask(self, name: str, text: str = "") -> list[str]:
        """Returns the lines to show to the player. Those of a slow command may come from a later `poll`."""
        outcome = begin_command(self._session, name, text)
        if not isinstance(outcome, Errand):
            return self._done(name, outcome)
        if self.job:
            raise UserError(f"{self.job.title}. Ask again when that is done.")

        def prepare() -> None:
            torch.set_num_threads(1)  # it holds for this thread
            outcome.prepare()

        self._pending, self.job = (name, outcome), Job(outcome.title, prepare)
        self.job.is_done(_AT_ONCE)
        return self.poll()

    def poll(self) -> list[str]:
        """Finishes the errand if it is ready. It raises what the command raises."""
        finished = self.job if self.job and self.job.is_done() else None
        self.job = None if finished else self.job
        self._share_cores()
        if not (finished and self._pending):
            return []
        name, errand = self._pending
        finished.result()
        self._session.end_rewind()
        return self._done(name, self._session.hold(errand.title, errand.finish))

    def close(self) -> None:
        if self.job:
            self.job.is_cancelled = True
        torch.set_num_threads(self._threads)

    def _done(self, name: str, lines: list[str] | None) -> list[str]:
        if COMMANDS[name].outdates_frame:
            self._session.hold("Drawing", self._session.game.redraw)
        return lines or []

    def _share_cores(self) -> None:
        """A kernel's threads wait for one another, so one that has to share its core holds up all of them."""
        if (threads := max(self._threads // self.shares - bool(self.job), 1)) != torch.get_num_threads():
            torch.set_num_threads(threads)
