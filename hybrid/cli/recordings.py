"""The `recordings` subcommands: `summary`, `play`, `import` and `export`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from hybrid.cli.options import AsJson, Force, Iwad, Wad, refuse_flags
from hybrid.home import new_in_data_folder
from logic.io.errors import UserError
from logic.io.outputs import check_output_file

recordings = Typer(
    help="Look at recordings, import your own, or export them.", no_args_is_help=True, rich_markup_mode=None
)


@recordings.command()
def summary(
    context: Context,
    source: Annotated[Path, Argument(help="A folder of recordings, or one of them.")],
    coverage: Annotated[Path | None, Option(help="Draw where the player has been: .png or .jpg.")] = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Count episodes, tics, ground covered and actions, by map and policy."""
    from logic.check.picture import check_picture_name
    from training.record import summary
    from training.record.episode import Episode, open_episodes

    if coverage:
        check_picture_name(coverage)
        check_output_file(coverage, force, [source] * source.is_file())
    else:
        refuse_flags(context, ["force"], "is for --coverage")
    groups = summary.summarise([Episode(source)] if source.is_file() else open_episodes(source))
    print(json.dumps([group.figures() for group in groups], indent=1) if as_json else summary.as_text(groups))
    if coverage:
        summary.draw_coverage(groups, coverage, force)


@recordings.command()
def play(
    context: Context,
    recording: Annotated[Path, Argument(help="An episode's .h5 file.")],
    video: Annotated[Path | None, Option(help="Write it here instead: .mp4, .mkv, .mov, .webm or .gif.")] = None,
    force: Force = False,
) -> None:
    """Show the recorded frames. Space pauses, the arrows jump a second, and comma and full stop a tic."""
    if not recording.is_file():
        raise UserError(f"{recording}: is not a file. Give one episode's .h5 file.")
    if video is None:
        refuse_flags(context, ["force"], "is for --video")

    from hybrid.frontends.window.screen import has_display
    from training.record import playback
    from training.record.episode import Episode

    episode = Episode(recording)
    if video is None and has_display():
        playback.show(episode)
    else:
        video = video or new_in_data_folder("recording", ".mp4")
        playback.write_video(episode, video, force)
        print(f"Wrote {video}")


@recordings.command("import")
def bring_in(
    context: Context,
    source: Annotated[
        Path, Argument(help="A ViZDoom .lmp demo, a video, a Parquet file, or a folder of frames or of Parquet.")
    ],
    out: Annotated[Path, Argument(help="The folder of recordings to add it to.")],
    actions: Annotated[Path | None, Option(help="For frames: a .csv or JSON Lines file, an action a frame.")] = None,
    wad: Wad = None,
    iwad: Iwad = None,
    cuts: Annotated[
        list[int] | None, Option("--cut", help="For frames: one, counted from 0, that follows a jump. Repeat it.")
    ] = None,
    mapping: Annotated[
        Path | None, Option(help="A TOML file of the buttons that each action's number stands for.")
    ] = None,
    map: Annotated[str | None, Option(help="For Parquet: the map that its positions are on.")] = None,
    action_first: Annotated[
        bool, Option("--action-first", help="For Parquet: a row's action led to its frame, and did not follow it.")
    ] = False,
    tics_per_row: Annotated[int, Option(min=1, max=35, help="For Parquet: its frame skip.")] = 1,
    force: Force = False,
) -> None:
    """Make recordings. Give a demo the WADs that it was played with. Frames train the `history` level alone."""
    from logic.wad.stack import WadStack
    from training.record.action_columns import read_mapping
    from training.record.importing import import_demo, import_frames
    from training.record.parquet_import import ParquetOptions, import_parquet
    from training.record.parquet_rows import parquet_files

    numbers = read_mapping(mapping) if mapping else None
    if parquet_files(source):
        refuse_flags(context, ["actions", "cuts"], "is for frames: Parquet holds its own actions")
        options = ParquetOptions(numbers, action_first, tics_per_row, WadStack(wad, iwad) if wad or iwad else None, map)
        episodes, tics = import_parquet(source, out, options, force)
        print(f"Wrote {episodes:,} episodes to {out}, with {tics:,} tics")
        return
    if source.exists():
        refuse_flags(context, ["map", "action_first", "tics_per_row"], "is for Parquet")
    if source.suffix.lower() != ".lmp":
        refuse_flags(context, ["wad", "iwad"], "is for a demo: frames have no states, and need no WAD")
        path, tics = import_frames(source, actions, out, cuts or (), force, numbers)
    else:
        reason = "is for frames: a demo holds its own actions, and shows its cuts"
        refuse_flags(context, ["actions", "cuts", "mapping"], reason)
        if not (wad or iwad):
            ways = "Give --wad, or --iwad freedoom2.wad if it was played on Freedoom 2 alone."
            raise UserError(f"{source}: a demo does not say which WADs it was played with. {ways}")
        path, tics = import_demo(source, out, WadStack(wad, iwad), force)
    print(f"Wrote {path}, with {tics:,} tics")


@recordings.command()
def export(
    source: Annotated[Path, Argument(help="A folder of recordings, or one of them.")],
    out: Annotated[Path, Argument(help="The data set's folder.")],
    force: Force = False,
) -> None:
    """Write Parquet files and a card, which `datasets.load_dataset` opens."""
    from training.record.episode import Episode, open_episodes
    from training.record.parquet_export import export_dataset

    episodes, tics = export_dataset([Episode(source)] if source.is_file() else open_episodes(source), out, force)
    print(f"Wrote {episodes:,} episodes to {out}, with {tics:,} tics")
