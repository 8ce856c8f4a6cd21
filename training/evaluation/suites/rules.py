"""`rules`: the native engine beside ViZDoom. No picture is drawn."""

from collections.abc import Iterable
from statistics import fmean
from typing import TypeVar

from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.stack import WadStack
from training.evaluation.rules import compare, fights, formats, map_fields, scripts, whole_maps
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

MOVING, COUNTING, MACHINERY, BOOM, HEXEN, FIELDS, TAKEN, SHOTS, EXITS, RANDOM, SPEED = (
    f"rules: {part}"
    for part in (
        *("movement", "counters", "line specials", "Boom's generalised specials", "Hexen's specials"),
        "UDMF's fields and Boom's forces",
        *("damage taken in 20 s", "shots to kill", "to the exit", "random play", "speed"),
    )
)
TIMED = {COUNTING: scripts.counting, MACHINERY: scripts.machinery, BOOM: formats.generalised, HEXEN: formats.actions}
TIMED[FIELDS] = map_fields.scripts
_TRIALS, _RANDOM_TICS = 200, 2000
_BY_EPISODE = {table.removeprefix("rules: "): table for table in (TAKEN, SHOTS, RANDOM, *TIMED, MOVING, EXITS, SPEED)}
EPISODES = tuple(_BY_EPISODE)

Part = TypeVar("Part")


def run(config: EvalConfig, episode: str) -> Scores:
    scores, table = Scores(episode), _BY_EPISODE[episode]
    if table == MOVING:
        for script, theirs, ours in compare.traces(_share_of(config, scripts.moving()), config.rules):
            scores.add(table, script.name, "units apart", compare.units_apart(theirs, ours))
    elif table in TIMED:
        for script, theirs, ours in compare.traces(_share_of(config, TIMED[table]()), config.rules):
            apart = compare.tics_apart(theirs, ours, script.watched)
            for engine, trace in (("ViZDoom", theirs), ("native", ours)):
                changes = sum(len(compare.changes(trace, name)[1:]) for name in script.watched)
                scores.add(table, script.name, f"changes, {engine}", changes)
            # Figures that differ are as far apart as the script is long.
            scores.add(table, script.name, "tics apart", len(theirs) if apart is None else apart)
            if table == FIELDS:
                scores.add(table, script.name, "units apart", compare.units_apart(theirs, ours))
    elif table in (TAKEN, SHOTS):
        _fight(config, scores, table)
    else:
        _play_maps(config, scores, table)
    return scores


def _share_of(config: EvalConfig, everything: Iterable[Part]) -> list[Part]:
    listed = list(everything)
    return listed[: config.scaled(len(listed))]


def _fight(config: EvalConfig, scores: Scores, table: str) -> None:
    for fight in _share_of(config, (each for each in fights.fights() if bool(each.weapon) == (table == SHOTS))):
        row = fight.monster + (fight.weapon and f", {fight.weapon}")
        theirs, ours = map(fmean, fights.trials(fight, config.scaled(_TRIALS, least=10), config.rules))
        for measure, value in (("ViZDoom", theirs), ("native", ours), ("% apart", 100 * abs(ours / theirs - 1))):
            scores.add(table, row, measure, value)


def _play_maps(config: EvalConfig, scores: Scores, table: str) -> None:
    wads = WadStack()
    art, tics = Art(wads), config.scaled(_RANDOM_TICS, least=100)
    for name in _share_of(
        config, {EXITS: whole_maps.EXIT_MAPS, SPEED: whole_maps.TIMED_MAPS}.get(table, wads.iwad.maps)
    ):
        level = read_level(wads, name)
        if table == EXITS:
            end = whole_maps.replay_to_exit(art, level, config.rules)
            figures = {
                "exited": end.outcome == "exited",
                "tics": end.tic,
                "keys": len(end.player.keys),
                "kills": end.kills or 0,
            }
        elif table == RANDOM:
            figures = {"things that left the map": whole_maps.count_escaped_things(art, level, config.rules, tics)}
        else:
            figures = {"tics a second": round(whole_maps.tics_a_second(art, level, config.rules, tics))}
        for measure, value in figures.items():
            scores.add(table, name, measure, value)
