"""The edits of prompts about the level: its doors, floors, light, look and materials."""

import math

from hybrid.prompts.actors import LAMP, Edits, vary
from hybrid.prompts.request import Request
from logic.engines.native.doors import Door, find_doors
from logic.engines.native.engine import NativeEngine
from logic.engines.native.terrain import heading
from logic.io.errors import UserError
from logic.language.names import KEY_COLOURS
from logic.world.decor import LEVEL_WIDE
from logic.world.look_phrases import looks_named, phrases_in
from logic.world.looks import read_mixture, write_mixture
from logic.world.materials import SHADE_WORDS, SUBSTANCE_WORDS, colour_named
from logic.world.rays import crossings, walk

_DOOR_TICS, _FLOOR_TICS, _USUAL_RISE = 35, 35, 24
_LAVA_DAMAGE = 10
_SURE = 0.9  # the strength that a look needs if none of its phrases is among the words
_NEARBY = {"room", "here", "this", "sector"}
_SURFACES = {"wall": "walls", "floor": "floors", "ground": "floors", "ceiling": "ceilings", "roof": "ceilings"}
_SURFACES |= {name: name for name in LEVEL_WIDE}
_POINTING = {
    "this",
    "that",
    "front",
    "ahead",
    "here",
    "under",
    "beneath",
    "below",
    "above",
    "facing",
    "looking",
    "standing",
}
_ENDINGS = "stop no remove clear off normal reset rid plain end lift dry disable away enough cancel default"
_LIGHT_AHEAD, _LIGHT_HEIGHT = 112.0, 48.0


def open_door(request: Request) -> Edits | None:
    return [_moving(door, door.open_height(request.world)) for door in _doors(request, wanted_open=True)]


def close_door(request: Request) -> Edits | None:
    return [_moving(door, door.sector.floor) for door in _doors(request, wanted_open=False)]


def brightness(request: Request, change: dict[str, int]) -> Edits | None:
    where = request.state.player.sector if request.take(_NEARBY) and "level" not in request.words else "all"
    level = request.number()
    return [{"set": f"sectors.{where}.light", **(change if level is None else {"to": int(level)})}]


def restore_light(request: Request) -> Edits | None:
    """Sets the light as the map has it. If it already is, the prompt must be asking for more light."""
    state = request.state
    pairs = zip(state.level.sectors["light"].tolist(), state.sectors.columns["light"].tolist(), strict=True)
    edits = [{"set": f"sectors.{index}.light", "to": own} for index, (own, now) in enumerate(pairs) if own != now]
    return edits if 2 * len(edits) > len(state.sectors) else brightness(request, {"to": 255})


def gravity(request: Request, usual: float) -> Edits | None:
    given = request.factor() or request.number()
    is_less = usual < 1 and request.take({"less", "lower", "weaker"}) and (given or 0) > 1
    return [{"set": "world.gravity", "to": usual if given is None else 1 / given if is_less else given}]


def move_plane(request: Request, sign: int) -> Edits | None:
    if not (planes := request.take(_SURFACES)) or _SURFACES[planes[0]] == "walls":
        return None
    path = f"sectors.{request.state.player.sector}.{_SURFACES[planes[0]][:-1]}"
    return [{"set": path, "by": sign * abs(request.number() or _USUAL_RISE), "over": _FLOOR_TICS}]


def look(request: Request) -> Edits | None:
    try:
        wanted = request.scene.stylist.strengths(request.text)
    except UserError:
        return None
    if not looks_named(request.text) <= wanted.keys() or (
        max(wanted.values()) < _SURE and not looks_named(request.text)
    ):
        return None
    request.take({word for _, phrase in phrases_in(request.text) for word in phrase.split()})
    kept = _present_look(request) if request.take({"add", "also", "too", "well"}) else {}
    return [{"set": "look", "to": write_mixture(kept | wanted)}]


def clear_look(request: Request) -> Edits | None:
    """Removes the looks that the words name, or all of them."""
    if not request.take(_ENDINGS.split()):
        return None
    try:
        named = request.scene.stylist.strengths(request.text)
    except UserError:
        named = {}
    present = _present_look(request)
    kept = {name: each for name, each in present.items() if name not in named} if named.keys() & present.keys() else {}
    return [{"set": "look", "to": write_mixture(kept)}]


def material(request: Request) -> Edits | None:
    """Each surface takes the words before it, or those after if it has none: "walls of wood and a stone floor"."""
    edits: Edits = []
    for part in request.text.replace(",", " and ").split(" and ") if _has_several(request) else [request.text]:
        own = request.part(part)
        if not (words := _material_words(own)) or not (paths := surfaces_in(own)):
            return None
        edits += [{"set": path, "to": " ".join(words)} for path in paths]
        is_lava = any(SUBSTANCE_WORDS.get(word) == "lava" for word in words) and not own.take(
            {"look", "texture", "textures"}
        )
        edits += [edit for path in paths for edit in _harm(request, path, is_lava)]
    if (
        "everything" in request.words
        and (colour := request.colour())
        and any(actor.monster for actor in request.state.actors if actor.alive)
    ):
        edits += vary(request.part(f"all monsters {colour}")) or []
    return edits


def _harm(request: Request, path: str, is_lava: bool) -> Edits:
    """A floor of lava hurts. Once it is covered by something else, it hurts only as the map says."""
    if not path.endswith(("floors", "floor")):
        return []
    where = "all" if path.endswith("floors") else path.split(".")[2]
    if is_lava:
        return [{"set": f"sectors.{where}.damage", "to": _LAVA_DAMAGE}]
    covered = dict(request.state.decor.materials).get(path.removeprefix("materials."), "")
    if not any(SUBSTANCE_WORDS.get(word) == "lava" for word in covered.split()):
        return []
    world, engine = request.world, request.scene.engine
    usual = NativeEngine(world.art, world.level, engine.skill, rules=engine.rules_file).world.terrain.sectors
    changed = (each for each, now in zip(usual, world.terrain.sectors, strict=True) if each.damage != now.damage)
    return [
        {"set": f"sectors.{each.index}.damage", "to": each.damage}
        for each in changed
        if where in ("all", str(each.index))
    ]


def surfaces_in(request: Request) -> list[str]:
    named = list(dict.fromkeys(request.take(_SURFACES)))
    if not named and request.take({"everything", "level", "world", "everywhere", "surfaces"}):
        named = list(LEVEL_WIDE)
    is_pointed = request.take(_POINTING)
    return [
        _pointed_at(request, _SURFACES[word])
        if is_pointed and word not in LEVEL_WIDE
        else f"materials.{_SURFACES[word]}"
        for word in named
    ]


def clear_materials(request: Request) -> Edits | None:
    request.take(_SURFACES)
    paths = [path for path, _ in request.state.decor.materials] or LEVEL_WIDE
    harms = [edit for path in paths for edit in _harm(request, f"materials.{path}", is_lava=False)]
    return [{"set": f"materials.{path}", "to": ""} for path in paths] + harms


def light(request: Request) -> Edits | None:
    names = [name for name, _ in request.named()]
    if names != [LAMP] and (names or not request.take({"light", "glow", "spotlight", "lantern", "bulb"})):
        return None
    state, player, way = request.state, request.state.player, request.direction()
    angle = player.angle + (0 if way is None or math.isnan(way) else way)
    free, _ = walk(state.level.lines, state.sectors.columns, player.x, player.y, angle, 2 * _LIGHT_AHEAD)
    far, (east, north) = 0 if request.take({"here", "above", "over"}) else free / 2, heading(angle)
    used = {each.name for each in state.decor.lights}
    name = next(f"light {number}" for number in range(1, len(used) + 2) if f"light {number}" not in used)
    place = {
        "x": round(player.x + far * east),
        "y": round(player.y + far * north),
        "z": round(player.z + _LIGHT_HEIGHT),
    }
    return [{"light": name, **place, "colour": request.colour() or "white", "radius": 320}]


def clear_lights(request: Request) -> Edits | None:
    return [{"light": each.name, "radius": 0} for each in request.state.decor.lights] or None


def _present_look(request: Request) -> dict[str, float]:
    look = request.state.look
    return read_mixture(look) or request.scene.stylist.strengths(look)


def _material_words(request: Request) -> list[str]:
    words = request.take([word for word in request.words if word in SUBSTANCE_WORDS or colour_named(word)])
    return request.take(SHADE_WORDS) + words if words else []


def _has_several(request: Request) -> bool:
    parts = [Request(request.scene, part) for part in request.text.replace(",", " and ").split(" and ")]
    return all(_material_words(part) and part.take(_SURFACES) for part in parts)


def _pointed_at(request: Request, surfaces: str) -> str:
    state, player = request.state, request.state.player
    if surfaces != "walls":
        return f"materials.sectors.{player.sector}.{surfaces[:-1]}"
    lines, sectors = state.level.lines, state.sectors.columns
    for _, index, from_front in crossings(lines, player.x, player.y, player.angle, 8192.0):
        both = sectors[[lines[index]["front_sector"], lines[index]["back_sector"]]]
        if lines[index]["back"] < 0 or not both["floor"].max() < player.eye_z < both["ceiling"].min():
            return f"materials.sides.{max(lines[index]['front' if from_front else 'back'], 0)}"
    raise UserError("There is no wall ahead.")


def _doors(request: Request, wanted_open: bool) -> list[Door]:
    if not (words := request.take({"door", "doors", "gate", "gates"})):
        return []
    if (colour := request.colour()) not in ("", *KEY_COLOURS):
        raise UserError(f"There are no {colour} doors. Locked ones are {', '.join(KEY_COLOURS)}.")
    player = request.state.player
    doors = sorted(find_doors(request.world, colour), key=lambda door: math.dist(door.place, (player.x, player.y)))
    doors = [door for door in doors if door.is_open != wanted_open] or doors
    return doors if words[0].endswith("s") or request.take({"all", "every"}) else doors[:1]


def _moving(door: Door, height: float) -> dict:
    return {"set": f"sectors.{door.sector.index}.ceiling", "to": height, "over": _DOOR_TICS}
