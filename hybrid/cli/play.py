"""The `play` subcommand."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hybrid.cli.options import (
    Actions,
    Device,
    Engine,
    Guidance,
    Iwad,
    ModelFolder,
    Rasterizer,
    Rules,
    Seed,
    Skill,
    Steps,
)
from logic.world.action import read_actions
from logic.world.errors import UserError


def play(
    map: Annotated[str | None, Option(help="Such as MAP07. The WAD's first if not given.")] = None,
    wad: Annotated[list[Path] | None, Option(help="A WAD or PK3 with maps or art. It can be repeated.")] = None,
    iwad: Iwad = None,
    engine: Engine = None,
    skill: Skill = 3,
    seed: Seed = 0,
    model: ModelFolder = None,
    grounding: Annotated[str, Option(help="history, state, geometry or materials.")] = "materials",
    steps: Steps = 1,
    repair: Annotated[bool, Option(help="Redraw wrong counters, and restart a picture that is lost.")] = True,
    memory: Annotated[bool, Option(help="Remember surfaces that have no learned appearance.")] = True,
    dream: Annotated[int | None, Option(metavar="SEED", help="Dream new walls and floors.")] = None,
    device: Device = "auto",
    load: Annotated[Path | None, Option(help="Go on from a save, with its map and settings.")] = None,
    actions: Actions = None,
    tics: Annotated[int | None, Option(min=1, help="Stop after this many tics, of which a second has 35.")] = None,
    video: Annotated[Path | None, Option(help="Write the frames here: .mp4, .mkv, .mov, .webm or .gif.")] = None,
    trace: Annotated[Path | None, Option(help="Write the states here: JSON Lines, a state a line.")] = None,
    rules: Rules = None,
    guidance: Guidance = "1",
    rasterizer: Rasterizer = "auto",
) -> None:
    """Play in a window. With no display, the explorer plays for 30 seconds and a video is written.

    A Doom port's -iwad, -file, -warp and -skill work too. Saving the WAD or the rules updates the running game.
    """
    script = read_actions(actions) if actions else []
    files = [path.resolve() for path in (*(wad or ()), iwad, rules, load, actions, video, trace) if path]
    for output in filter(None, (video, trace)):
        if files.count(output.resolve()) > 1:
            raise UserError(f"{output}: is given twice, and would be overwritten. Choose another name for the output.")

    from hybrid import playing
    from hybrid.game import Game
    from hybrid.outputs import check_video_name

    if video:
        check_video_name(video)
    if load:
        game = Game.load(load, wad, iwad, model, device, rasterizer)
    else:
        picture = model, grounding, steps, repair, memory, dream, device, guidance, rasterizer
        game = Game(map, wad, iwad, engine, rules, skill, seed, *picture)
    with game:
        playing.play(game, script, tics, video, trace, seed)
