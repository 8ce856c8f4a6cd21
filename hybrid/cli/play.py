"""The `play` subcommand."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from hybrid.cli.options import (
    Actions,
    Device,
    Dream,
    Engine,
    Force,
    GameFile,
    Grounding,
    Guidance,
    Iwad,
    Map,
    ModelFolder,
    Rasterizer,
    Rules,
    Seed,
    Skill,
    Steps,
    Wads,
    WorldModel,
    chosen_model,
    given_flags,
    refuse_flags,
)
from logic.io.errors import UserError
from logic.io.outputs import check_output_files
from logic.world.action import Action, read_actions
from renderer.models.layout import SHIPPED

if TYPE_CHECKING:
    from hybrid.game.game import Game

_HELD_BY_A_SAVE = ("map", "engine", "rules", "skill", "seed", "steps", "guidance", "repair", "memory")


def play(
    context: Context,
    game_file: GameFile = None,
    map: Map = None,
    wad: Wads = None,
    iwad: Iwad = None,
    engine: Engine = None,
    skill: Skill = 3,
    seed: Seed = 0,
    model: ModelFolder = None,
    world_model: WorldModel = None,
    grounding: Grounding = "materials",
    steps: Steps = 1,
    repair: Annotated[bool, Option(help="Redraw wrong counters, and restart a picture that is lost.")] = True,
    memory: Annotated[bool, Option(help="Remember surfaces that have no learned appearance.")] = True,
    dream: Dream = None,
    device: Device = "auto",
    load: Annotated[Path | None, Option(help="Go on from a save, with its map and settings.")] = None,
    actions: Actions = None,
    tics: Annotated[int | None, Option(min=1, help="Stop after this many tics, of which a second has 35.")] = None,
    video: Annotated[Path | None, Option(help="Write the frames here: .mp4, .mkv, .mov, .webm or .gif.")] = None,
    trace: Annotated[Path | None, Option(help="Write the states here: JSON Lines, a state a line.")] = None,
    rules: Rules = None,
    guidance: Guidance = "1",
    rasterizer: Rasterizer = "auto",
    prompts: Annotated[list[str] | None, Option("--prompt", help='Such as "fog". It can be repeated.')] = None,
    art: Annotated[Path | None, Option(help="Concept art or a clip, to take materials and a look from.")] = None,
    look: Annotated[str | None, Option(help='Such as "night, fog 0.5". It needs no extra.')] = None,
    camera: Annotated[str | None, Option(help="first, third or isometric.")] = None,
    start_from: Annotated[Path | None, Option(help="A screenshot, clip or recording, as the model's history.")] = None,
    instruct: Annotated[str | None, Option(help='Watch an agent do this, such as "find the exit".')] = None,
    demo: Annotated[Path | None, Option(help="Replay this demo.")] = None,
    record_demo: Annotated[Path | None, Option(help="Record a demo here.")] = None,
    no_sound: Annotated[bool, Option("--no-sound", help="Play without effects or music.")] = False,
    no_music: Annotated[bool, Option("--no-music", help="Play without music.")] = False,
    windowed: Annotated[bool, Option("--windowed", help="Play in a window, whatever the settings say.")] = False,
    force: Force = False,
) -> None:
    """Play in a window. With no display, the explorer plays for 30 seconds and a video is written.

    A Doom port's -iwad, -file, -warp and -skill work too. Saving the WAD or the rules updates the running game.
    """
    wad = [game_file, *(wad or ())] if game_file else wad
    if sum(each is not None for each in (actions, instruct, demo)) > 1 or (demo and load):
        raise UserError(
            "Only one of --actions, --instruct and --demo can say what is played, and a demo has its own start."
        )
    if source := demo or load:
        refuse_flags(context, _HELD_BY_A_SAVE, f"cannot be changed in {source}, which holds its own. Leave it out")
    outputs = video, trace, record_demo
    check_output_files(outputs, force, [*(wad or ()), iwad, rules, source, actions, art, start_from, model or SHIPPED])
    script = read_actions(actions) if actions else []

    from hybrid.frontends.window.opening import while_opening
    from hybrid.frontends.window.screen import has_display
    from hybrid.session.jobs import making_lasting_objects, report, track
    from hybrid.session.kernels import rehearsing_the_rest

    def open_game() -> tuple["Game", Iterator[Action] | None]:
        report("Loading PyTorch")
        with making_lasting_objects():
            from hybrid.game.game import Game
            from hybrid.game.saves import blaming, read_save
            from hybrid.session.demos import read_demo, replay
            from hybrid.session.recorders import check_video_name

        report("Loading the map and the model")
        if video:
            check_video_name(video)
        runs, drawn_by = read_demo(demo) if demo else [], chosen_model(model, world_model)
        if source:
            starts = [run.start for run in runs] or [read_save(source)]
            with blaming(source):
                named = [path for each in starts for path in (*each.game.wads, each.game.rules, each.settings["model"])]
                check_output_files(outputs, force, named)
            game = Game.from_snapshot(starts[0], source, wad, iwad, drawn_by, device, rasterizer)
        else:
            # It is `adjust` that dreams, so that the progress can be seen.
            picture = drawn_by, grounding, steps, repair, memory, None, device, guidance, rasterizer
            game = Game(map, wad, iwad, engine, rules, skill, seed, *picture)
        stack.enter_context(game)
        check_output_files(outputs, force, game.wads.files)  # the bundled IWADs are given by name, or not at all
        if on_screen:
            game.stream.dream_progress = partial(track, "Dreaming")
        adjust(game)
        if on_screen:
            report("Drawing the first frame")
            game.stream.draw_trial(game.state)
        if demo:
            return game, replay(game, runs, demo, partial(adjust, game))
        return game, None if instruct is None else game.instruct(instruct)

    def adjust(game: "Game") -> None:
        from hybrid.prompts.answers import describe

        if "grounding" in given_flags(context):
            game.grounding = grounding
        if dream not in (None, game.dream):
            game.dream = dream
        made = game.prompt(picture=art) if art else []
        for line in describe(made + [edit for text in prompts or () for edit in game.prompt(text)]):
            print(line)
        for path, value in (("look", look), ("camera", camera)):
            if value is not None:
                game.edit({"set": path, "to": value})
        if start_from:
            game.start_from(start_from)

    with ExitStack() as stack:
        if on_screen := has_display():
            is_first = stack.enter_context(rehearsing_the_rest())
            game, driver = while_opening(open_game, "The first launch takes longer, since it compiles" * is_first)
        else:
            game, driver = open_game()

        from hybrid.frontends import playing

        # Whoever names a map or a file wants to be in it at once, as a map editor's Test button does.
        has_title = not any((map, wad, rules, load, actions, tics, video, trace, driver, record_demo, start_from))
        wanted = {"sound_volume": (no_sound, 0.0), "music_volume": (no_sound or no_music, 0.0)}
        wanted["fullscreen"] = windowed, False
        overrides = {name: value for name, (is_given, value) in wanted.items() if is_given}
        playing.play(game, script, tics, video, trace, game.engine.seed, driver, record_demo, has_title, overrides)
