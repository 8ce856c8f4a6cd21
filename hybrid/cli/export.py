"""The `export` subcommand."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from hybrid.cli.options import Device, Force, Seed, refuse_flags, split_names


def export(
    context: Context,
    recording: Annotated[Path, Argument(help="An episode's .h5 file.")],
    out: Annotated[Path, Argument(help="The folder to write into.")],
    maps: Annotated[list[str] | None, Option("--maps", help="depth, normal, class or edge. All if not given.")] = None,
    every: Annotated[int, Option(min=1, help="Take one tic in this many.")] = 1,
    tics: Annotated[int | None, Option(min=1, help="Stop at this tic.")] = None,
    repaint: Annotated[
        str | None, Option(metavar="PIPELINE", help="A diffusers pipeline's hub name or folder.")
    ] = None,
    controlnet: Annotated[str | None, Option(help="A ControlNet for it, if it has none of its own.")] = None,
    condition: Annotated[str, Option(help="The map that the ControlNet takes.")] = "depth",
    prompt: Annotated[str, Option(help="What to paint.")] = "",
    steps: Annotated[int, Option(min=1, help="The pipeline's denoising steps.")] = 20,
    width: Annotated[int, Option(min=16, max=4096, help="Of the repainted frames: a multiple of 16.")] = 640,
    strength: Annotated[
        float | None, Option(min=0, max=1, help="For an image-to-image pipeline. 0.8 if not given.")
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
    force: Force = False,
) -> None:
    """Write a recording's depth, normal, class and edge maps for ControlNets, and repaint it through one."""
    if not repaint:
        painting = ("repaint", "controlnet", "condition", "prompt", "steps", "width", "strength", "seed", "device")
        refuse_flags(context, painting, "is for repainting. Name a pipeline with --repaint")

    from training.export import exporter
    from training.export.repainting import Repaint

    how = Repaint(repaint, controlnet, condition, prompt, steps, width, strength, seed, device) if repaint else None
    print(f"Wrote {exporter.export(recording, out, split_names(maps), every, tics, how, force):,} tics to {out}")
