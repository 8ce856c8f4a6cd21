"""The `check` subcommand."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

from platformdirs import user_cache_path
from typer import Argument, Exit, Option

from hybrid.cli.options import AsJson, Force, Iwad, ModelFolder, Rules, Skill, split_names
from logic.io.errors import UserError
from logic.io.files import make_folder

if TYPE_CHECKING:
    from hybrid.game.comparison import Comparison
    from logic.wad.level import Level
    from logic.wad.stack import WadStack

FAILED, UNKNOWN = 1, 3  # 2 is a user's mistake


def check(
    wad: Annotated[
        list[Path], Argument(help="A game's folder; WADs or PK3s, in order; or an IWAD, such as freedoom2.wad.")
    ],
    rules: Rules = None,
    maps: Annotated[list[str] | None, Option("--map", help="Every map of those files if not given.")] = None,
    skill: Skill = 3,
    iwad: Iwad = None,
    picture: Annotated[
        Path | None,
        Option(help="Draw the route, or the comparison: a .png or .jpg. Each of several maps adds its name."),
    ] = None,
    steps: Annotated[bool, Option("--route", help="List each step of the route.")] = False,
    compares: Annotated[bool, Option("--compare", help="Show where our picture differs most from ViZDoom's.")] = False,
    strict: Annotated[bool, Option("--strict", help="Fail on any finding, and not only on the exit.")] = False,
    model: ModelFolder = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Say whether each map can be finished. The exit status is 0 if so, 1 if not, and 3 if that is unknown."""
    from hybrid.game.add_ons import unlearned_art
    from logic.check.exits import find_exit
    from logic.check.picture import check_picture_name, write_picture
    from logic.check.report import as_text, report_on, starting_world, summary
    from logic.engines.registry import check_rules, rules_of
    from logic.io.limits import check_skill
    from logic.io.outputs import check_output_files
    from logic.rules.loader import RulesFile
    from logic.wad.art import Art
    from logic.wad.level import read_level

    skill, rules_file = check_skill(skill), RulesFile.read(rules) if rules else None
    if picture:
        check_picture_name(picture)
    wads = _stack(wad, iwad)
    names = dict.fromkeys(wads.find_map(name)[0] for name in split_names(maps) or _own_maps(wads))
    pictures = _picture_paths(picture, list(names)) if picture else {}
    check_output_files(pictures.values(), force, [*wads.files, rules, model])
    art, reports, comparisons, rules_file = Art(wads), [], {}, rules_file or rules_of(wads)
    check_rules(rules_file, wads, art)
    compare = _comparer(wads, skill, model, pictures) if compares else None
    for name in names:
        level = read_level(wads, name)
        world, unlearned = starting_world(art, level, skill, rules_file), unlearned_art(wads, art, level, model)
        finding = find_exit(world)
        reports.append(report_on(world, finding, unlearned))
        if picture and not compare:
            write_picture(pictures[name], world, finding)
        if not as_json:
            print(as_text(reports[-1], steps), flush=True)
        if compare:
            comparison, path = compare(level)
            comparisons[name] = {"comparison": asdict(comparison) | {"picture": str(path)}}
            if not as_json:
                print(f"  against ViZDoom: {comparison.psnr} dB over {comparison.views} views. The worst are in {path}")
                print(*(f"    {view}" for view in comparison.worst), sep="\n", flush=True)
    if as_json:
        found = [asdict(report) | comparisons.get(report.map, {}) for report in reports]
        print(json.dumps({"skill": skill, "maps": found}, indent=1))
    elif len(reports) > 1:
        print(summary(reports))
    if any(report.exit == "unreachable" or (strict and report.has_faults) for report in reports):
        raise Exit(FAILED)
    if any(report.exit == "unknown" for report in reports):
        raise Exit(UNKNOWN)


def _comparer(
    wads: "WadStack", skill: int, model: Path | None, pictures: dict[str, Path]
) -> Callable[["Level"], tuple["Comparison", Path]]:
    """A picture that was given no name goes to the cache, where nothing of the user's is in its way."""
    from hybrid.game.comparison import compare, open_stream

    stream = open_stream(wads, model)

    def compare_level(level: "Level") -> tuple["Comparison", Path]:
        name = quote(f"{wads.files[-1].stem[:40]}-{level.name}.png", safe="")
        path = pictures.get(level.name) or make_folder(user_cache_path("hybrid-doom") / "compared") / name
        return compare(wads, stream, level, skill, path), path

    return compare_level


def _picture_paths(picture: Path, maps: list[str]) -> dict[str, Path]:
    if len(maps) == 1:
        return {maps[0]: picture}
    return {name: picture.with_stem(f"{picture.stem}-{quote(name, safe='')}") for name in maps}


def _stack(paths: list[Path], iwad: Path | None) -> "WadStack":
    """An IWAD that is given first is the game itself, and no add-on to another."""
    from logic.wad.stack import WadStack

    first = paths[0].expanduser()
    try:
        with first.open("rb") as file:
            is_game = file.read(4) == b"IWAD"
    except OSError:
        is_game = str(first).lower() in ("freedoom1.wad", "freedoom2.wad")
    return WadStack(paths[1:], first) if is_game and not iwad else WadStack(paths, iwad)


def _own_maps(wads: "WadStack") -> list[str]:
    names = [name for wad in wads.wads[1:] or wads.wads for name in wad.maps]
    if not names:
        raise UserError(f"{wads.files[-1]}: has no maps. Name one of the IWAD's with --map.")
    return names
