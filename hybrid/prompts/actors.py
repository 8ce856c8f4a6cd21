"""The edits of prompts that bring actors in, vary them, or take them away."""

import math
import re
import zlib
from typing import Any

from hybrid.prompts.placing import Spot, facing_player, find_spot
from hybrid.prompts.request import Request
from logic.engines.native.things import Thing
from logic.io.errors import UserError
from logic.language.names import numbers_in, spoken
from logic.rules.kinds import Kind
from logic.rules.schema import PLAYER_KIND
from logic.world.materials import colour_named

Edits = list[dict[str, Any]]
MAX_SPAWNED, LAMP = 50, "techlamp"
_ANY_MONSTER = {"monster", "monsters", "enemy", "enemies", "creatures", "foes", "baddies", "everything", "everyone"}
_USUAL_MONSTER = "doomimp"
_CROWDS = {
    "some": 3,
    "group": 4,
    "bunch": 5,
    "pack": 5,
    "squad": 5,
    "many": 8,
    "lots": 8,
    "horde": 10,
    "army": 12,
    "swarm": 10,
}
_DISTANCES = {"close": 72, "next": 64, "beside": 64, "here": 64, "feet": 48, "near": 96, "far": 480, "distance": 480}
# What each word changes. A number is a factor.
_TRAITS: dict[str, tuple[str, Any]] = {
    word: change
    for words, change in {
        "giant huge enormous massive colossal gigantic towering humongous jumbo mega titanic": ("scale", 2.0),
        "big large bigger larger tall oversized": ("scale", 1.5),
        "small little smaller short": ("scale", 0.6),
        "tiny teeny wee itty bitty microscopic midget miniature mini baby dwarf shrink": ("scale", 0.4),
        "slow sluggish slower slowly lazy lumbering crawling plodding": ("speed", 0.4),
        "fast quick speedy faster quickly swift nimble zippy hyper turbo": ("speed", 2.0),
        "frozen motionless stationary immobile freeze": ("speed", 0.0),
        "tough strong armored tougher stronger sturdy tanky elite": ("health", 3.0),
        "weak fragile feeble weaker frail": ("health", 0.25),
        "aggressive angry fierce furious": ("eagerness", 4.0),
        "flying flies fly floating hovering winged": ("flies", True),
        "harmless peaceful passive tame docile": ("harmless", True),
        "ghostly ghost translucent transparent": ("style", "translucent"),
        "invisible stealthy": ("style", "fuzzy"),
        "glowing": ("style", "glowing"),
    }.items()
    for word in words.split()
}
_DEFINITE = re.compile(r"\b(?:the|all|every|that|those|these|this|nearest|closest) $")
_TIGHTER = (1.0, 0.75, 0.625)  # of a giant's size, for a room that cannot hold all of it


def spawn(request: Request) -> Edits | None:
    """What stands before a name, back to the name before, describes it. So does all that follows the last."""
    named, text = request.named(), request.text
    if not named and not request.take(_ANY_MONSTER - {"everything", "everyone"}):
        return None
    # "Make the imps tiny" and "give the imp a gun" speak of those that are here.
    is_known = (request.kinds[name].monster and _DEFINITE.search(text[: found.start()]) for name, found in named)
    if any(is_known) and not request.take({"spawn", "summon", "add", "create", "conjure"}):
        return None
    if [name for name, _ in named] == [LAMP] and request.colour():
        return None  # what is wanted of a coloured lamp is its light
    ends = [found.end() for _, found in named[:-1]]
    parts = [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]
    way, taken, edits = request.direction(), list[Spot](), list[dict[str, Any]]()
    request.number()
    stated = re.search(r"(\d+) (?:map )?units", text)
    distance = next((_DISTANCES[word] for word in request.take(_DISTANCES)), 176)
    for name, part in zip([name for name, _ in named] or [_USUAL_MONSTER], parts, strict=True):
        own = Request(request.scene, part.replace(stated[0], "") if stated else part, request.used)
        edits += _bring(own, name, _count(own), way, min(int(stated[1]), 2048) if stated else distance, taken)
    return edits


def vary(request: Request) -> Edits | None:
    """Each is replaced, where it stands, by a variant of its kind."""
    if re.search(r"(?:^|\s)(?:an?|\d+|some) (?!bit|little bit|lot)", request.text):
        return None  # which asks for new ones
    if "my" in request.words:
        return None  # what the player holds is no actor
    if not _traits(request) or (things := _chosen(request)) is None:
        return None
    edits: Edits = []
    for thing in things:
        name, definition = _variant(request, thing.kind)
        edits += [each for each in definition if each not in edits]
        edits += [{"remove": thing.id}, {"spawn": name, "x": thing.x, "y": thing.y, "angle": thing.angle}]
    return edits


def remove(request: Request) -> Edits | None:
    return [{"remove": thing.id} for thing in _chosen(request) or ()]


def kill(request: Request) -> Edits | None:
    if (things := _chosen(request)) and not any(thing.shootable for thing in things):
        raise UserError(f"A {spoken(things[0].kind.name)} cannot be killed, but it can be removed.")
    return [{"set": f"actors.{thing.id}.health", "to": 0} for thing in things or () if thing.shootable]


def _count(request: Request) -> int:
    numbers, is_plural = (
        numbers_in(re.sub(r"bfg 9000", "", request.text)),
        bool(re.search(r"\w{3}(?<!s)s\b", _name_in(request))),
    )
    count = numbers[0] if numbers else next((_CROWDS[word] for word in request.take(_CROWDS)), 3 if is_plural else 1)
    if count != int(count) or not 1 <= count <= MAX_SPAWNED:
        raise UserError(f"A prompt can bring in from 1 to {MAX_SPAWNED} of a kind, not {count:g}.")
    return int(count)


def _name_in(request: Request) -> str:
    """As it was written, unless it ends in an s of its own."""
    if not (named := request.named()):
        return " ".join(request.take(_ANY_MONSTER))
    name, found = named[-1]
    return "" if found[0] in (spoken(name), "goggles", "night vision goggles") else found[0]


def _bring(request: Request, name: str, count: int, way: float | None, distance: float, taken: list[Spot]) -> Edits:
    kind, state = request.kinds[name], request.state
    if name == PLAYER_KIND:
        raise UserError("The player cannot be spawned.")
    ways = [360 * number / count for number in range(count)] if way is not None and math.isnan(way) else [way] * count
    for share in _TIGHTER if _traits(request).get("scale", 1) == 2 else _TIGHTER[:1]:
        own, definition = _variant(request, kind, share)
        scale = definition[0]["changes"].get("scale", kind.scale) if definition else kind.scale
        size, spots = (kind.radius * scale, kind.height * scale), list[Spot]()
        for each in ways:
            tries = [each, None] if len(set(ways)) > 1 else [each]  # a ring closes up where a wall is in its way
            found = (
                find_spot(request.world, state, size, one, distance + size[0] - kind.radius, taken + spots)
                for one in tries
            )
            if not (spot := next(filter(None, found), None)):
                break
            spots.append(spot)
        else:
            taken += spots
            return definition + [
                {"spawn": own, "x": x, "y": y, "angle": facing_player(state, x, y)} for x, y, _ in spots
            ]
    raise UserError(f"There is no room there for {count} × {spoken(name)}. Try fewer, or a more open place.")


def _traits(request: Request) -> dict[str, Any]:
    traits = dict(_TRAITS[word] for word in request.take(_TRAITS))
    return traits | ({"tint": colour} if (colour := request.colour()) else {})


def _variant(request: Request, kind: Kind, share: float = 1.0) -> tuple[str, Edits]:
    """Its name, and the edit that defines it, if the words vary the kind at all."""
    if not (changes := _traits(request)):
        return kind.name, []
    for key, least, most in (
        ("scale", 0.125, 8),
        ("speed", 0, 1024),
        ("health", 1, 1_000_000),
        ("eagerness", 0.01, 100),
    ):
        if key in changes:
            value = min(max(getattr(kind, key) * changes[key] * (share if key == "scale" else 1), least), most)
            changes[key] = round(value) if key == "health" else round(value, 3)
    words = [word.strip("#") for word in request.words if word in _TRAITS or colour_named(word)]
    name, edit = (
        "_".join([*words, spoken(kind.name).lower().replace(" ", "_")]),
        {"like": kind.name, "changes": changes},
    )
    known = request.world.variants.get(name)
    is_taken = name in request.kinds and not (known and known.model_dump(exclude_none=True) == {"define": name, **edit})
    if is_taken or not re.fullmatch(r"[a-z]\w{0,31}", name, re.ASCII):
        name = f"{kind.name[:22]}_{zlib.crc32(repr(edit).encode()):08x}"
    return name, [{"define": name, **edit}]


def _chosen(request: Request) -> list[Thing] | None:
    """The living actors that the words pick out, nearest first. A kind takes in its variants."""
    named, is_any = request.named(), request.take(_ANY_MONSTER)
    if not (named or is_any):
        return None
    world, names = request.world, {name for name, _ in named}
    for name, edit in world.variants.items():
        names |= {name} if edit.like in names else set()
    things = [
        t for t in world.things.values() if t.id and not t.dead and (t.kind.name in names if named else t.kind.monster)
    ]
    if not things:
        raise UserError(f"There is no {spoken(named[0][0]) if named else 'monster'} on this level.")
    written = _name_in(request)
    is_one = not (written.endswith(("s", "i", "men")) or "every" in written or request.take({"all", "every", "each"}))
    count = request.number() or (1 if is_one else len(things))
    return sorted(things, key=world.player.distance)[: max(int(count), 0)] or None
