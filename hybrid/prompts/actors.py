"""The edits of prompts that bring actors in, vary them, or take them away."""

import itertools
import math
import re
import zlib
from collections.abc import Callable
from typing import Any

from hybrid.prompts.placing import Spot, facing_player, find_spot, spot_instead_of
from hybrid.prompts.request import Request
from logic.engines.native.things import PLAYER, Thing
from logic.io.errors import UserError
from logic.language.names import spoken
from logic.rules.kinds import Kind
from logic.rules.schema import PLAYER_KIND
from logic.world.materials import colour_named

Edits = list[dict[str, Any]]
MAX_SPAWNED, LAMP = 50, "techlamp"
_EVERYONE = {"everything", "everyone"}
_ANY_MONSTER = {"monster", "monsters", "enemy", "enemies", "creatures", "foes", "baddies", "guys", *_EVERYONE}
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
    "fill": 20,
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
        "harmless peaceful passive tame docile pacifist": ("harmless", True),
        "ghostly ghost translucent transparent": ("style", "translucent"),
        "invisible stealthy": ("style", "fuzzy"),
        "glowing": ("style", "glowing"),
    }.items()
    for word in words.split()
}
TRAIT_WORDS = frozenset(_TRAITS)
_MEASURES = {"speed": "speed", "size": "scale", "health": "health"}
_DEFINITE = re.compile(r"\b(?:the|all|every|each|that|those|these|this|nearest|closest|make|let|give|turn|have) $")
_UNDOING = re.compile(r"(?:please )?(?:kill|shoot|remove|delete|destroy|slay|attack|take|get rid|despawn)\b")
_COUNT = re.compile(  # a number that is no factor and no health
    r"(?<![\w.#])(?<!bfg )(-?\d+(?:\.\d+)?)\b"
    r"(?! (?:times|as|the|health|hit|percent|x (?:\w+er|as|the|size|speed|health))\b)"
)
_AND = re.compile(r" (?:,|and|plus)(?= )")
REPLACING = re.compile(
    r"\b(?:replace|swap|turn|change|convert|transform|make)\b(.+?) (?:with|into|to|for|by|becomes?|be) (.+)"
)
_TIGHTER = (1.0, 0.75, 0.625)  # of a giant's size, for a room that cannot hold all of it


def spawn(request: Request) -> Edits | None:
    """Each kind has its own words, up to the "and" before the next. A place that only the last has is for all."""
    named, text = request.named(), request.text
    if not named and not request.take(_ANY_MONSTER - _EVERYONE):
        return None
    if _UNDOING.match(text):
        return None
    if _speaks_of_those_here(request) and not request.take({"spawn", "summon", "add", "create", "conjure"}):
        return None
    if [name for name, _ in named] == [LAMP] and request.colour():
        return None  # what is wanted of a coloured lamp is its light
    gaps = [(one.end(), other.start()) for (_, one), (_, other) in itertools.pairwise(named)]
    joints = [[*_AND.finditer(text, *gap)] for gap in gaps]
    if not all(joints):
        return None  # as in "an imp with a shotgun"
    ends = [own[-1].start() for own in joints]
    parts = [request.part(text[start:end]) for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]
    ways, taken, edits = [part.direction() for part in parts], list[Spot](), list[dict[str, Any]]()
    shared = [way for way in ways if way is not None]
    for name, part, way in zip([name for name, _ in named] or [_USUAL_MONSTER], parts, ways, strict=True):
        distance = next((_DISTANCES[word] for word in part.take(_DISTANCES) or request.take(_DISTANCES)), 176)
        if stated := re.search(r"(\d+) (?:map )?units", part.text):
            distance, part.text = int(stated[1]), part.text.replace(stated[0], "")
            request.spent.append(distance)
        way = shared[0] if way is None and len(shared) == 1 else way
        edits += _bring(part, name, way, min(distance, 2048), taken)
    return edits


def vary(request: Request) -> Edits | None:
    """Each is replaced, where it stands, by a variant of its kind."""
    if re.search(
        r"(?:^|\s)(?:an?|\d+|some) (?!bit|little bit|lot|x\b|times|as\b|percent|the\b|their\b|health)", request.text
    ):
        return None  # which asks for new ones
    if "everything" in request.words and any(map(colour_named, request.words)):
        return None  # the walls are meant too
    if {"my", "myself"} & {*request.words} or re.search(r"\b(?:and|but|,) (?:me|i)\b", request.text):
        return None  # neither the player nor what they hold is such an actor
    if not (traits := _traits(request)) or (things := _chosen(request)) is None:
        return None
    return _swapped(request, things, lambda thing: _variant(request, thing.kind, traits))


def replace(request: Request) -> Edits | None:
    """As in "replace all zombies with cacodemons"."""
    if not (found := REPLACING.search(request.text)):
        return None
    old, new = request.part(found[1]), request.part(found[2])
    if len(named := new.named()) != 1 or (things := _chosen(old, is_every_kind=True)) is None:
        return None
    request.take({"replace", "swap", "turn", "change", "convert", "transform", "make", "become", "becomes", "out"})
    variant = _variant(new, request.kinds[named[0][0]], _traits(new))
    return _swapped(request, things, lambda _: variant)


def _swapped(request: Request, things: list[Thing], variant_of: Callable[[Thing], tuple[str, Edits]]) -> Edits:
    """One that is larger than what it replaces is moved to where it has room. With no room, nothing is done."""
    world, taken, swaps = request.world, list[Spot](), list[dict[str, Any]]()
    definitions: Edits = []
    for thing in things:
        name, definition = variant_of(thing)
        like = request.kinds[definition[0]["like"] if definition else name]
        scale = definition[0]["changes"].get("scale", like.scale) if definition else like.scale
        spot: Spot | None = (thing.x, thing.y, like.radius * scale)
        if like.solid and (like.radius * scale > thing.radius or like.height * scale > thing.height or not thing.solid):
            spot = spot_instead_of(world, thing, (like.radius * scale, like.height * scale), things, taken)
        if not spot:
            where = f"where one {spoken(thing.kind.name)} stands, at ({thing.x:.0f}, {thing.y:.0f})"
            raise UserError(
                f"There is no room for a {spoken(name)} {where}. Try the nearest alone, or something smaller."
            )
        taken.append(spot)
        definitions += [each for each in definition if each not in definitions]
        awake = {"awake": True} if thing.target == PLAYER else {}
        swaps.append({"spawn": name, "x": spot[0], "y": spot[1], "angle": thing.angle} | awake)
    return [*definitions, *({"remove": thing.id} for thing in things), *swaps]


def _speaks_of_those_here(request: Request) -> bool:
    """As do "make the imps tiny", "make imps tiny" and "give every monster a gun"."""
    names = [found for name, found in request.named()]
    names += re.finditer(rf"\b(?:{'|'.join(_ANY_MONSTER)})\b", request.text)
    is_monster = {found.start(): request.kinds[name].monster for name, found in request.named()}
    before = (request.text[: found.start()] for found in names if is_monster.get(found.start(), True))
    return any(_DEFINITE.search(text) for text in before)


def remove(request: Request) -> Edits | None:
    return [{"remove": thing.id} for thing in _chosen(request) or ()]


def kill(request: Request) -> Edits | None:
    if (things := _chosen(request)) and not any(thing.shootable for thing in things):
        raise UserError(f"A {spoken(things[0].kind.name)} cannot be killed, but it can be removed.")
    return [{"set": f"actors.{thing.id}.health", "to": 0} for thing in things or () if thing.shootable]


def _count(request: Request) -> int:
    is_plural = bool(re.search(r"\w{3}(?<!s)s\b", _name_in(request)))
    stated = _COUNT.search(request.text)
    number = float(stated[1]) if stated else None
    request.spent += [] if number is None else [number]
    request.used |= {"5", "x"}
    crowds = request.take(_CROWDS)
    count = number if number is not None else next((_CROWDS[word] for word in crowds), 3 if is_plural else 1)
    if count != int(count) or not 1 <= count <= MAX_SPAWNED:
        raise UserError(f"A prompt can bring in from 1 to {MAX_SPAWNED} of a kind, not {count:g}.")
    return int(count)


def _name_in(request: Request) -> str:
    """As it was written, unless it ends in an s of its own."""
    if not (named := request.named()):
        return " ".join(request.take(_ANY_MONSTER))
    name, found = named[-1]
    return "" if found[0] in (spoken(name), "goggles", "night vision goggles") else found[0]


def _bring(request: Request, name: str, way: float | None, distance: float, taken: list[Spot]) -> Edits:
    kind, state = request.kinds[name], request.state
    if name == PLAYER_KIND:
        raise UserError("The player cannot be spawned.")
    traits, count = _traits(request), _count(request)
    ways = [360 * number / count for number in range(count)] if way is not None and math.isnan(way) else [way] * count
    for share in _TIGHTER if traits.get("scale", 1) == 2 else _TIGHTER[:1]:
        own, definition = _variant(request, kind, traits, share)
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
    """A factor is for the one thing that is measured: "twice as slow" is half the speed, and so is "half as fast"."""
    traits = dict(_TRAITS[word] for word in request.take(_TRAITS))
    measured = {key for key, value in traits.items() if isinstance(value, float)}
    measured |= {_MEASURES[word] for word in request.words if word in _MEASURES}
    if len(measured) == 1 and (factor := request.factor()) is not None:
        (key,) = measured
        traits[key] = 1 / factor if traits.get(key, 1) < 1 < factor else factor
        request.take(_MEASURES)
    elif more := re.search(r"\b(more|less) (health|speed)\b", request.text):
        traits[request.take({more[2]})[0]] = 2.0 if request.take({more[1]}) == ["more"] else 0.5
    elif stated := re.search(r"(\d+) (?:health|hit points)\b", request.text):
        request.spent.append(float(stated[1]))
        traits["health"] = int(stated[1]) if request.take({"health", "hit", "points"}) else 1
        request.used.add("5")
    return traits | ({"tint": colour} if (colour := request.colour()) else {})


def _variant(request: Request, kind: Kind, traits: dict[str, Any], share: float = 1.0) -> tuple[str, Edits]:
    """Its name, and the edit that defines it, if the words vary the kind at all."""
    if not (changes := dict(traits)):
        return kind.name, []
    for key, least, most in (
        ("scale", 0.125, 8),
        ("speed", 0, 1024),
        ("health", 1, 1_000_000),
        ("eagerness", 0.01, 100),
    ):
        if key in changes:
            usual = 1 if isinstance(changes[key], int) else getattr(kind, key)  # a whole number is no factor
            value = min(max(usual * changes[key] * (share if key == "scale" else 1), least), most)
            changes[key] = round(value) if key == "health" else round(value, 3)
    words = [word.strip("#") for word in request.words if word in _TRAITS or colour_named(word)] or _named_for(
        kind, changes
    )
    name, edit = (
        "_".join([*words, spoken(kind.name).lower().replace(" ", "_")]),
        {"like": kind.name, "changes": changes},
    )
    known = request.world.variants.get(name)
    is_taken = name in request.kinds and not (known and known.model_dump(exclude_none=True) == {"define": name, **edit})
    if is_taken or not re.fullmatch(r"[a-z]\w{0,31}", name, re.ASCII):
        name = f"{kind.name[:22]}_{zlib.crc32(repr(edit).encode()):08x}"
    return name, [{"define": name, **edit}]


def _named_for(kind: Kind, changes: dict[str, Any]) -> list[str]:
    names = {"scale": ("smaller", "larger"), "speed": ("slower", "faster"), "health": ("weaker", "tougher")}
    return [pair[changes[key] > getattr(kind, key)] for key, pair in names.items() if key in changes]


def _chosen(request: Request, is_every_kind: bool = False) -> list[Thing] | None:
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
    if not named and "everything" in written and is_every_kind:
        return None  # it may mean the walls too
    is_one = not (written.endswith(("s", "i", "men")) or "every" in written or request.take({"all", "every", "each"}))
    share = 0.5 if request.take({"half"}) else 1
    count = (request.number() if request.unspent else None) or (1 if is_one else math.ceil(share * len(things)))
    return sorted(things, key=world.player.distance)[: max(int(count), 0)] or None
