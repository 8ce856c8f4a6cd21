"""The `learn` subcommand."""

import zlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hybrid.cli.options import Force, Iwad, ModelFolder, Workers
from logic.io.errors import UserError
from logic.io.files import make_folder
from logic.io.outputs import check_output_file


def learn(
    wads: Annotated[list[Path] | None, Argument(metavar="WAD...", help="WADs or PK3s, as play loads them.")] = None,
    iwad: Iwad = None,
    out: Annotated[Path | None, Option(help="Such as mine.learned, which play finds beside mine.wad.")] = None,
    model: ModelFolder = None,
    workers: Workers = None,
    force: Force = False,
) -> None:
    """Teach the model a WAD's own art. The add-on goes to your data folder, where play finds it."""
    from hybrid.game.add_ons import add_on_folder
    from logic.wad.stack import WadStack
    from renderer.appearance.add_ons import SUFFIX, write_add_on

    if not (wads or iwad):
        raise UserError("Name the WAD whose art is to be learned: hybrid-doom learn mine.wad")
    if out and out.suffix != SUFFIX:
        raise UserError(f"{out}: an add-on's name must end in {SUFFIX}.")
    stack = WadStack(wads, iwad)
    out = check_output_file(out, force, stack.files) if out else None

    from renderer.models.folder import Model
    from training.train import learn as learning

    learned = learning.learn(stack, Model.load(model), workers)
    if not (new := len(learned.hashes)):
        print("There is no new art to learn, so nothing was written.")
        return
    # It is named after its pictures, so that learning another WAD of the same name takes nothing away.
    name = f"{stack.files[-1].stem.lstrip('.')}-{zlib.crc32(learned.hashes.tobytes()):08x}{SUFFIX}"
    out, overwrite = (out, force) if out else (make_folder(add_on_folder()) / name, True)
    write_add_on(out, learned, overwrite)
    print(f"Learned {new} new picture{'s' * (new != 1)}. Wrote {out} ({out.stat().st_size / 1000:.0f} kB)")
