"""`prompts`: model-labelled requests, each judged by the state that it leaves."""

import json
import math
from pathlib import Path
from typing import Any

from hybrid.game.game import Game
from hybrid.worlds import generated_file
from logic.engines.native.doors import find_doors
from logic.engines.native.editing import Editor
from logic.engines.native.terrain import turn_between
from logic.io.errors import UserError
from logic.rules.kinds import Kind
from logic.world.action import Action
from logic.world.looks import read_mixture
from logic.world.materials import colour_named, read_material
from logic.world.state import WorldState
from training.evaluation.scores import Scores
from training.evaluation.settings import EvalConfig

PROMPTS, ALL, POSSIBLE, IMPOSSIBLE = "prompts", "all", "possible", "impossible"
_CASES = Path(__file__).parents[1] / "cases"
# The writer of the first was told only "type to change a Doom game", and that of the second what a prompt can do.
EPISODES = {"untold": _CASES / "prompts.jsonl", "told": _CASES / "prompts-familiar.jsonl"}
_SCENE = "an indoor flat base arena with three keys, 3 imps, 2 demons and 3 zombies"
_ROOM_MIDDLE, _ROOM_SIZE = 480, 960  # map units, in an arena
_BEARINGS = {"front": 0, "left": 90, "behind": 180, "right": -90}
_DOOR_TICS = 40


def run(config: EvalConfig, episode: str) -> Scores:
    scores, table, lines = (
        Scores(episode),
        f"{PROMPTS}: {episode}",
        EPISODES[episode].read_text(encoding="utf-8").splitlines(),
    )
    with open_scene(config) as game:
        start = game.snapshot()
        for case in map(json.loads, lines[:: round(1 / config.share)]):
            game.restore(start)
            is_right, is_unchanged = judge(game, case)
            for row in (ALL, POSSIBLE if case["expect"] else IMPOSSIBLE):
                scores.add(table, row, "% right", 100 * is_right)
            scores.add(table, ALL, "% silently wrong or half done", 100 * (not is_right and not is_unchanged))
            if not case["expect"]:
                scores.add(table, IMPOSSIBLE, "% that change the state", 100 * (not is_unchanged))
    return scores


def open_scene(config: EvalConfig) -> Game:
    game = Game(wad=generated_file(_SCENE, 0, 1), engine="native", model=config.model, device=config.device)
    middle = [place // _ROOM_SIZE * _ROOM_SIZE + _ROOM_MIDDLE for place in (game.state.player.x, game.state.player.y)]
    values = {"position": middle, "health": 60, "weapons.shotgun": True, "ammo.shells": 8}
    game.edit(*({"set": f"player.{path}", "to": value} for path, value in values.items()))
    return game


def judge(game: Game, case: dict[str, Any]) -> tuple[bool, bool]:
    """Returns whether the prompt was carried out correctly, and whether the world stayed as it was."""
    before, world = game.state, game.engine.export()
    values = {
        path: _value(game, path) for check in case["expect"] if (path := check.get("rises") or check.get("falls"))
    }
    try:
        game.prompt(case["text"])
        is_refused = False
    except UserError:
        is_refused = True
    is_unchanged = game.engine.export() == world
    if is_refused or not case["expect"]:
        return is_refused and is_unchanged and not case["expect"], is_unchanged
    return all(_holds(game, before, values, check) for check in case["expect"]), is_unchanged


def _value(game: Game, expression: str) -> float:
    light = f"sectors.{game.state.player.sector}.light"
    return Editor(game.engine.editable_world()).evaluate(light if expression == "light" else expression)


def _holds(game: Game, before: WorldState, values: dict[str, float], check: dict[str, Any]) -> bool:
    decor, colour = game.state.decor, colour_named(check.get("colour", check.get("lamp", "")))
    match check:
        case {"true": expression}:
            return bool(_value(game, expression))
        case {"rises": path}:
            return _value(game, path) > values[path]
        case {"falls": path}:
            return _value(game, path) < values[path]
        case {"look": name}:
            strengths = read_mixture(decor.look) or {}
            return strengths.get(name, 0) >= max([0.5, *(each - 0.25 for each in strengths.values())])
        case {"camera": name}:
            return decor.camera == name
        case {"lamp": _}:
            return any(colour_named(light.colour) == colour for light in decor.lights)
        case {"material": surfaces}:
            given = read_material(text) if (text := dict(decor.materials).get(surfaces)) else None
            return bool(
                given and given.substance == check.get("substance", given.substance) and colour in (None, given.colour)
            )
        case {"varied": name}:
            return _all_are_varied(game, name, check)
        case {"opened": lock}:
            for _ in range(_DOOR_TICS):
                game.skip(Action())
            return any(door.is_open for door in find_doors(game.engine.editable_world(), lock))
    return _has_spawned(game, before, check)


def _all_are_varied(game: Game, name: str, check: dict[str, Any]) -> bool:
    """Every living one of this kind, or of "monsters", has each key at that value or at that many times its usual."""
    world = game.engine.editable_world()
    pairs = [
        (each.kind, world.kind(each.kind.resembles)) for each in world.things.values() if each.id and not each.dead
    ]
    chosen = [(kind, usual) for kind, usual in pairs if usual.name == name or (name == "monsters" and usual.monster)]

    def holds(kind: Kind, usual: Kind, key: str, wanted: Any) -> bool:
        if key == "tint":
            return colour_named(kind.tint) == colour_named(wanted)
        if key == "harmless":
            return kind.frame_actions.isdisjoint({"shoot", "bite", "strike", "launch", "charge"})
        if key not in ("scale", "speed", "health", "eagerness"):
            return getattr(kind, key) == wanted
        ratio = getattr(kind, key) / getattr(usual, key)
        return (
            ratio > 1
            if wanted == "more"
            else ratio < 1
            if wanted == "less"
            else math.isclose(ratio, wanted, abs_tol=0.02)
        )

    wanted = {key: value for key, value in check.items() if key != "varied"}
    return bool(chosen) and all(holds(*pair, *each) for pair in chosen for each in wanted.items())


def _has_spawned(game: Game, before: WorldState, check: dict[str, Any]) -> bool:
    world, player, old = game.engine.editable_world(), before.player, set(before.actors.columns["id"])
    base, found = world.kind(check["spawned"]), 0
    for actor in (actor for actor in game.state.actors if actor.id not in old):
        kind, variant = world.kind(actor.kind), world.variants.get(actor.kind)
        bearing = turn_between(player.angle, math.degrees(math.atan2(actor.y - player.y, actor.x - player.x)))
        found += (
            (variant.like if variant else actor.kind) == base.name
            and abs(turn_between(bearing, _BEARINGS.get(check.get("where", ""), bearing))) <= 50
            and (kind.scale > base.scale, kind.scale < base.scale)
            == (check.get("size") == "larger", check.get("size") == "smaller")
            and (kind.speed > base.speed, kind.speed < base.speed)
            == (check.get("speed") == "faster", check.get("speed") == "slower")
            and colour_named(kind.tint) == colour_named(check.get("tint", ""))
        )
    return found == check["count"]
