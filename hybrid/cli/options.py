"""The flags that several subcommands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from logic.world.errors import UserError

Map = Annotated[str | None, Option(help="Such as MAP07. The WAD's first if not given.")]
Wads = Annotated[list[Path] | None, Option(help="A WAD or PK3 with maps or art. It can be repeated.")]
Grounding = Annotated[str, Option(help="history, state, geometry or materials.")]
Dream = Annotated[int | None, Option(metavar="SEED", help="Dream new walls and floors.")]
Wad = Annotated[Path | None, Option(help="An add-on WAD, with maps or art.")]
Iwad = Annotated[Path | None, Option(help="The game's own WAD. Freedoom 2 if not given; freedoom1.wad is bundled too.")]
Engine = Annotated[str | None, Option(help="What runs the world: vizdoom, or native, which --rules implies.")]
Rules = Annotated[Path | None, Option(help="A TOML file of changes to the rules.")]
Skill = Annotated[int, Option(help="From 1, the easiest, to 5.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same run.")]
ModelFolder = Annotated[Path | None, Option(help="A model's folder. The shipped one if not given.")]
Steps = Annotated[int, Option(help="Denoising steps a frame.")]
Guidance = Annotated[str, Option(metavar="SCALE", help="Such as 1.5, or actions=2,state=1.2. 1 is none.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or mps.")]
Rasterizer = Annotated[str, Option(help="numba, moderngl, or auto for the quicker.")]
Actions = Annotated[Path | None, Option(help="Play these actions: JSON Lines, an action a line.")]
Workers = Annotated[int | None, Option(min=1, help="Processes. One for each core if not given.")]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]


def split_names(given: list[str] | None) -> list[str]:
    """A flag may be repeated, or hold several names with commas or spaces between them."""
    return list(dict.fromkeys(name for each in given or () for name in each.replace(",", " ").split()))


def check_share(share: float) -> None:
    if not 0 < share <= 1:
        raise UserError(f"--share must be above 0 and at most 1, not {share}.")


def wants_features(features: bool | None) -> bool:
    from training.evaluation.features import is_installed

    if features and not is_installed():
        raise UserError('Feature distances need an extra. Install it with: pip install "hybrid-doom[features]"')
    return is_installed() if features is None else features
