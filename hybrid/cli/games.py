"""The `new` and `pack` subcommands."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hybrid.cli.options import Force, Iwad, Seed

_MAX_LISTED = 30


def new(
    folder: Annotated[Path, Argument(metavar="NAME", help="The game's folder, which also gives its title.")],
    seed: Seed = 0,
) -> None:
    """Make a folder with a small working game."""
    from hybrid.game.packing import new_game

    new_game(folder.expanduser(), seed)
    print(f"Wrote {folder}. Play it with: hybrid-doom play {shlex.quote(str(folder))}")


def pack(
    folder: Annotated[Path, Argument(help="A game's folder.")],
    out: Annotated[
        Path | None, Option(help="The PK3 to write. Beside the folder, under its name, if not given.")
    ] = None,
    iwad: Iwad = None,
    force: Force = False,
) -> None:
    """Make one file of a game's folder, to hand on."""
    from hybrid.game.packing import pack_game

    folder = folder.expanduser()
    out = out.expanduser() if out else folder.resolve().parent / f"{folder.resolve().name}.pk3"
    names = [path.relative_to(folder).as_posix() for path in pack_game(folder, out, iwad, force)]
    print(
        "It holds",
        ", ".join(names[:_MAX_LISTED]) + f" and {len(names) - _MAX_LISTED} more" * (len(names) > _MAX_LISTED),
    )
    print(f"Wrote {out}. Play it with: hybrid-doom play {shlex.quote(str(out))}")
