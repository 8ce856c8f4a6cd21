"""The `edit` subcommand."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hybrid.cli.options import Device, Iwad, ModelFolder, Rules, Seed, Skill
from logic.io.errors import UserError


def edit(
    wads: Annotated[
        list[Path] | None,
        Argument(
            metavar="[GAME]...", help="A game's folder or PK3, or a map's WAD and its art. The IWAD if not given."
        ),
    ] = None,
    map: Annotated[str | None, Option(help="Such as MAP07. The WAD's first if not given.")] = None,
    iwad: Iwad = None,
    rules: Rules = None,
    out: Annotated[
        Path | None, Option(help="Save here. If not given: in a game's folder, or under a name that is asked for.")
    ] = None,
    skill: Skill = 3,
    seed: Seed = 0,
    model: ModelFolder = None,
    device: Device = "auto",
) -> None:
    """Edit a map from above, beside the live view."""
    from hybrid.frontends.editor.app import Editor
    from hybrid.frontends.editor.saving import check_name
    from hybrid.frontends.window.screen import has_display
    from hybrid.game.game import Game

    if out:
        check_name(out, may_be_pk3=True)
    if not has_display():
        raise UserError("The editor needs a display, and there is none. Game.edit changes a world without one.")
    game = Game(map, wads, iwad, "native", rules, skill, seed, model, device=device)
    with game, closing(Editor(game, out)) as editor:
        editor.run()
