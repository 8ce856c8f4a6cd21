"""The flags that several subcommands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from logic.io.errors import UserError

Map = Annotated[str | None, Option(help="Such as MAP07. The WAD's first if not given.")]
Wads = Annotated[list[Path] | None, Option(help="A WAD or PK3 with maps or art. It can be repeated.")]
GameFile = Annotated[Path | None, Argument(metavar="[GAME]", help="A game's folder, PK3 or WAD.")]
Grounding = Annotated[str, Option(help="history, state, geometry or materials.")]
Dream = Annotated[int | None, Option(metavar="SEED", help="Dream new walls and floors.")]
Wad = Annotated[Path | None, Option(help="An add-on WAD, with maps or art.")]
Iwad = Annotated[Path | None, Option(help="The game's own WAD. Freedoom 2 if not given; freedoom1.wad is bundled too.")]
Engine = Annotated[str | None, Option(help="What runs the world: vizdoom, or native, which --rules implies.")]
Rules = Annotated[Path | None, Option(help="A TOML file of changes to the rules.")]
Skill = Annotated[int, Option(help="From 1, the easiest, to 5.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same run.")]
ModelFolder = Annotated[Path | None, Option(help="A model's folder or hub name. The shipped one if not given.")]
WorldModel = Annotated[str | None, Option(metavar="FILE.py:CLASS", help="Draw with your own model.")]
Steps = Annotated[int, Option(help="Denoising steps a frame.")]
Guidance = Annotated[str, Option(metavar="SCALE", help="Such as 1.5, or actions=2,state=1.2. 1 is none.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or mps.")]
Rasterizer = Annotated[str, Option(help="numba, moderngl, or auto for the quicker.")]
Actions = Annotated[Path | None, Option(help="Play these actions: JSON Lines, an action a line.")]
Workers = Annotated[int | None, Option(min=1, help="Processes. One for each core if not given.")]
Force = Annotated[bool, Option("--force", help="Replace an output that is already there.")]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]


def split_names(given: list[str] | None) -> list[str]:
    """A flag may be repeated, or hold several names with commas or spaces between them."""
    return list(dict.fromkeys(name for each in given or () for name in each.replace(",", " ").split()))


def given_flags(context: Context) -> dict[str, str]:
    """The options that were typed, whatever their values: each parameter's name, and its flag."""
    sources = {option: context.get_parameter_source(option.name or "") for option in context.command.params}
    typed = [option for option, source in sources.items() if source and source.name == "COMMANDLINE"]
    return {
        str(option.name): (option.secondary_opts if context.params[str(option.name)] is False else option.opts)[0]
        for option in typed
    }


def refuse_flags(context: Context, names: Iterable[str], reason: str) -> None:
    """Every flag is obeyed or refused. This refuses those of the named parameters, with "--flag `reason`."."""
    given = given_flags(context)
    if flags := [given[name] for name in names if name in given]:
        raise UserError(f"{flags[0]} {reason}.")


def chosen_model(folder: Path | None, world_model: str | None) -> Path | type | None:
    if not world_model:
        return folder
    if folder:
        raise UserError("--model and --world-model both say what draws the picture. Give one of them.")

    from renderer.models.world_model import find_class

    return find_class(world_model)


def check_share(share: float) -> None:
    if not 0 < share <= 1:
        raise UserError(f"--share must be above 0 and at most 1, not {share}.")


def wants_features(features: bool | None) -> bool:
    from training.evaluation.features import is_installed

    if features and not is_installed():
        raise UserError(
            'LPIPS and feature distances need an extra. Install it with: pip install "hybrid-doom[features]"'
        )
    return is_installed() if features is None else features
