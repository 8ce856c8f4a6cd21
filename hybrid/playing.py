"""`play`: steps a game with actions from a player, a file or the explorer, and shows or writes what comes of them."""

import itertools
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from tqdm import tqdm

from hybrid.game import Game
from hybrid.home import in_data_folder
from hybrid.outputs import trace_file, video_file
from hybrid.window.window import Window, has_display
from logic.play.explorer import Explorer
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.errors import UserError

_UNATTENDED_TICS = 30 * TICS_PER_SECOND


def play(
    game: Game, script: Sequence[Action], tics: int | None, video: Path | None, trace: Path | None, seed: int = 0
) -> None:
    """A script belongs to one level, so it ends at a death or an exit. Otherwise play restarts or moves on."""
    on_screen = has_display()
    if script:
        tics = min(tics or len(script), len(script))
    elif not on_screen:
        tics = tics or _UNATTENDED_TICS
        print(f"There is no display, so the explorer plays for {tics / TICS_PER_SECOND:.3g} seconds.", file=sys.stderr)
    if not (on_screen or video or trace):
        video = in_data_folder(time.strftime("play-%Y-%m-%d-%H%M%S.mp4"))
    stopped: BaseException | None = None
    with ExitStack() as stack:
        film = stack.enter_context(video_file(video)) if video else None
        note = stack.enter_context(trace_file(trace)) if trace else None
        window = stack.enter_context(closing(Window(game, not script))) if on_screen else None
        explorer, played = Explorer(seed), 0
        try:
            for tic in tqdm(itertools.islice(itertools.count(), tics), "playing", tics, unit="tic", disable=on_screen):
                if game.state.outcome and script:
                    print(f"The player {game.state.outcome} at tic {game.state.tic}.", file=sys.stderr)
                    break
                if game.state.outcome:
                    (game.restart if game.state.outcome == "died" else game.next_map)()
                    explorer = Explorer(seed + tic)
                action = window.next_action() if window else None
                if window and window.closed:
                    break
                action = script[tic] if script else action or explorer.act(game.state)
                if window and not film:  # a video needs every frame
                    window.play(action)
                else:
                    frame = game.step(action)
                    if film:
                        film(frame)
                    if window:
                        window.show()
                if note:
                    note(game.state)
                played += 1
        except (KeyboardInterrupt, UserError) as error:
            if not played:
                raise
            stopped = error  # the files are finished first: they hold what was played
    for path in filter(None, (video, trace)):
        print(f"Wrote {path}")
    if stopped:
        raise stopped
