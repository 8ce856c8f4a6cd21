"""The `hybrid-doom` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import signal
import sys
import warnings

import typer

from hybrid.cli.check import check
from hybrid.cli.edit import edit
from hybrid.cli.export import export
from hybrid.cli.generate import generate
from hybrid.cli.learn import learn
from hybrid.cli.measure import bench, evaluate
from hybrid.cli.model import record
from hybrid.cli.play import play
from hybrid.cli.port_flags import translate
from hybrid.cli.recordings import recordings
from hybrid.cli.train import ablate, distill, train, train_looks
from logic.world.errors import UserError
from logic.world.extras import EXTRAS, how_to_install

app = typer.Typer(
    help="Doom whose world is explicit state and whose picture is drawn by a diffusion model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(play)
app.command()(generate)
app.command()(learn)
app.command()(edit)
app.command()(record)
app.command()(train)
app.command()(train_looks)
app.command()(distill)
app.command()(ablate)
app.add_typer(recordings, name="recordings")
app.command()(export)
app.command("eval")(evaluate)
app.command()(bench)
app.command()(check)


def main() -> None:
    # Unwinding, unlike dying on the spot, stops ViZDoom's process too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"  # type: ignore[assignment]
    try:
        app(translate(sys.argv[1:]), prog_name="hybrid-doom")
    except UserError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        _fail(f"This command needs {error.name}. {how_to_install(error.name)}")


def _fail(message: str) -> None:
    print("error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)
