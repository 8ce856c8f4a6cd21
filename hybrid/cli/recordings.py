"""The `recordings` subcommands: `summary`, `play` and `import`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hybrid.cli.options import AsJson, Iwad, Wad
from hybrid.home import in_data_folder
from logic.world.errors import UserError

recordings = Typer(help="Look at recordings, or import your own.", no_args_is_help=True, rich_markup_mode=None)


@recordings.command()
def summary(
    source: Annotated[Path, Argument(help="A folder of recordings, or one of them.")],
    coverage: Annotated[Path | None, Option(help="Draw where the player has been: .png or .jpg.")] = None,
    as_json: AsJson = False,
) -> None:
    """Count episodes, tics, ground covered and actions, by map and policy."""
    from logic.check.picture import check_picture_name
    from training.record import summary
    from training.record.episode import Episode, open_episodes

    if coverage:
        check_picture_name(coverage)
    groups = summary.summarise([Episode(source)] if source.is_file() else open_episodes(source))
    print(json.dumps([group.figures() for group in groups], indent=1) if as_json else summary.as_text(groups))
    if coverage:
        summary.draw_coverage(groups, coverage)


@recordings.command()
def play(
    recording: Annotated[Path, Argument(help="An episode's .h5 file.")],
    video: Annotated[Path | None, Option(help="Write it here instead: .mp4, .mkv, .mov, .webm or .gif.")] = None,
) -> None:
    """Show the recorded frames. Space pauses, the arrows jump a second, and comma and full stop a tic."""
    if not recording.is_file():
        raise UserError(f"{recording}: is not a file. Give one episode's .h5 file.")

    from hybrid.window.window import has_display
    from training.record import playback
    from training.record.episode import Episode

    episode = Episode(recording)
    if video is None and has_display():
        playback.show(episode)
    else:
        video = video or in_data_folder(f"{recording.stem}.mp4")
        playback.write_video(episode, video)
        print(f"Wrote {video}")


@recordings.command("import")
def bring_in(
    source: Annotated[Path, Argument(help="A ViZDoom .lmp demo, a video, or a folder of frames.")],
    out: Annotated[Path, Argument(help="The folder of recordings to add it to.")],
    actions: Annotated[Path | None, Option(help="For frames: a .csv or JSON Lines file, an action a frame.")] = None,
    wad: Wad = None,
    iwad: Iwad = None,
) -> None:
    """Make a recording. Give a demo the WADs that it was played with. Frames train the `history` level alone."""
    from logic.world.wad import WadStack
    from training.record.importing import import_demo, import_frames

    if source.suffix.lower() != ".lmp":
        path, tics = import_frames(source, actions, out)
    elif actions:
        raise UserError(f"{source}: a demo holds its own actions. Leave out --actions.")
    else:
        path, tics = import_demo(source, out, WadStack(wad, iwad))
    print(f"Wrote {path}, with {tics:,} tics")
