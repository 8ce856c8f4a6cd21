"""The `generate` subcommand."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hybrid.cli.options import Force, Seed
from logic.io.errors import UserError


def generate(
    out: Annotated[Path, Argument(help="The WAD to write.")],
    sentence: Annotated[str, Argument(help='Such as "a dark maze with two keys".')] = "",
    seed: Seed = 0,
    levels: Annotated[int, Option(help="How many maps.")] = 1,
    plan: Annotated[Path | None, Option(help="A drawing of a floor plan, to take the rooms from.")] = None,
    art: Annotated[Path | None, Option(help="Concept art or a clip, to take the materials and the look from.")] = None,
    force: Force = False,
) -> None:
    """Make a level from a sentence, a floor plan, concept art or a clip."""
    if out.suffix.lower() != ".wad":
        raise UserError(f"{out}: the first argument is the file to write, whose name must end in .wad.")

    from hybrid import worlds

    worlds.generate(out, sentence, seed, levels, plan, art, force)
    print(f"Wrote {out}. Play it with: hybrid-doom play --wad {shlex.quote(str(out))}")
