"""Two grounding levels on the same play, so that one can be watched drifting while the other holds."""

import numpy as np

from hybrid.game.game import Game
from hybrid.game.render_stream import RenderStream
from logic.io.errors import UserError
from logic.world.action import Action
from logic.world.camera import VIEW_HEIGHT
from logic.world.decor import Decor
from renderer.conditions.history import Frame

_SCORE_EVERY, _SMOOTHING = 7, 0.3  # tics; the share of a new score in the figure that is shown
_GREY = np.full((VIEW_HEIGHT, 1, 1), 64)


def level_beside(game: Game) -> str:
    """The lowest level that the game is not at."""
    if not (others := [level for level in game.stream.levels if level != game.grounding]):
        raise UserError("This model draws only one level, so there is none to show beside it.")
    return others[0]


class SideBySide:
    """The other level starts from the moment when it is first drawn, and again when the game's picture does."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._begin()

    def draw(self, action: Action) -> None:
        """Draws the tic that has just been played, at both levels."""
        game = self._game
        self._follow()
        RenderStream.draw([game.stream, self._other], [game.state] * 2, [action] * 2)
        if game.state.tic % _SCORE_EVERY == 0:
            self._score()

    def panes(self) -> list[tuple[Frame, str, str]]:
        """Each level's frame, its name, and its figures. The game's own comes first."""
        self._follow()
        panes = []
        for stream, psnr, (repairs, restarts) in zip(self._streams, self._scores, self._counts, strict=False):
            assert stream.drawing
            figures = f"{psnr:.1f} dB, {stream.repairs - repairs} repairs, {stream.restarts - restarts} restarts"
            panes.append((stream.drawing.frame, stream.grounding, figures))
        return panes

    @property
    def footnote(self) -> str:
        judge = "ViZDoom's frame" if self._has_reference else "our sharpest level"
        return f"PSNR is against {judge}, and a constant grey gets {self._scores[2]:.1f}. Walk away and come back."

    @property
    def _streams(self) -> tuple[RenderStream, RenderStream]:
        return self._game.stream, self._other

    @property
    def _has_reference(self) -> bool:
        return not self._game.rules and self._game.dream is None and self._game.state.decor == Decor()

    def _follow(self) -> None:
        if self._settings != self._settings_now():
            self._begin()

    def _settings_now(self) -> tuple:
        game = self._game
        return game.stream, game.engine, game.grounding, game.dream, game.state.decor

    def _begin(self) -> None:
        game, self._settings = self._game, self._settings_now()
        self._other, self._sharpest = (game.stream.started(game.state, game.engine.seed) for _ in range(2))
        self._other.grounding, self._sharpest.grounding = level_beside(game), game.stream.levels[-1]
        fresh = [each for each in self._streams if not each.drawing]
        RenderStream.draw(fresh, [game.state] * len(fresh), [Action()] * len(fresh))
        self._counts = [(each.repairs, each.restarts) for each in self._streams]
        self._scores = np.zeros(3)  # of the two levels, and of a constant grey
        self._score(weight=1)

    def _score(self, weight: float = _SMOOTHING) -> None:
        truth = self._truth()[:VIEW_HEIGHT]
        frames = [each.bare_frame for each in self._streams if each.bare_frame is not None]
        errors = [
            np.square(np.subtract(each[:VIEW_HEIGHT], truth, dtype=np.float32)).mean() for each in (*frames, _GREY)
        ]
        self._scores += weight * (10 * np.log10(255**2 / np.maximum(errors, 0.65)) - self._scores)  # at most 50 dB

    def _truth(self) -> Frame:
        if self._has_reference:
            return self._game.reference_frame()
        self._sharpest.clear_history()
        return RenderStream.draw([self._sharpest], [self._game.state], [Action()])[0]
