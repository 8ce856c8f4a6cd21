"""The `hybrid-doom` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import sys
import warnings
from collections.abc import Iterable
from typing import Any

import typer

from hybrid.cli.ablate import ablate
from hybrid.cli.bench import bench
from hybrid.cli.check import check
from hybrid.cli.distill import distill
from hybrid.cli.edit import edit
from hybrid.cli.eval import evaluate
from hybrid.cli.export import export
from hybrid.cli.games import new, pack
from hybrid.cli.generate import generate
from hybrid.cli.learn import learn
from hybrid.cli.play import play
from hybrid.cli.port_flags import translate
from hybrid.cli.record import record
from hybrid.cli.recordings import recordings
from hybrid.cli.serve import serve
from hybrid.cli.train import train
from hybrid.cli.train_looks import train_looks
from hybrid.frontends.signals import interrupt_on_signals
from logic.io.errors import UserError
from logic.io.extras import EXTRAS, how_to_install

_COMMANDS: dict[str, tuple[Any, ...]] = {
    "play": (
        play,
        "",
        "my-game.pk3",
        "--map MAP07 --dream 7",
        '--engine native --prompt "a giant green demon" --look night',
    ),
    "serve": (serve, "", "--engine native --port 9000"),
    "new": (new, "my-game"),
    "pack": (pack, "my-game"),
    "generate": (generate, 'maze.wad "a dark maze with two keys" --seed 3', "flat.wad --plan plan.png --art mood.jpg"),
    "learn": (learn, "mine.wad"),
    "edit": (edit, "mine.wad"),
    "check": (check, "mine.wad --picture route.png"),
    "record": (record, "recordings", 'mazes --generate "a dark maze" --no-gallery'),
    "train": (train, "recordings my-model"),
    "train-looks": (train_looks, "recordings my-model"),
    "distill": (distill, "recordings student"),
    "ablate": (ablate, "recordings ablations --steps 1500"),
    "export": (export, "episode.h5 maps --every 35"),
    "eval": (evaluate, "quality --map MAP09 --share 0.2", "prompts instructions"),
    "bench": (bench, "--quick"),
}


def examples_text(lines: Iterable[str]) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  hybrid-doom {line}" for line in lines)  # the mark stops rewrapping


app = typer.Typer(
    help="Doom whose world is explicit state and whose picture is drawn by a diffusion model.",
    epilog=examples_text(["play", "play --dream 7", "serve", 'generate maze.wad "a dark maze with two keys"']),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name, (command, *examples) in _COMMANDS.items():
    app.command(name, epilog=examples_text(f"{name} {each}".strip() for each in examples))(command)
app.add_typer(recordings, name="recordings", epilog=examples_text(["recordings summary recordings"]))


def main() -> None:
    interrupt_on_signals()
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
