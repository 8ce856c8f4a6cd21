"""What a sentence such as "a dark maze with two keys" asks of a level."""

import re
import warnings
from dataclasses import dataclass, field, replace
from typing import Any

from logic.io.errors import UserError
from logic.language.names import KEY_COLOURS, find_kinds, spoken, tidy
from logic.rules.loader import RulesFile, load_rules
from logic.world.look_phrases import NO_LOOK, PHRASES

MAX_ROOMS, MAX_MONSTERS = 64, 200


@dataclass(frozen=True)
class Theme:
    """A set of textures that go together, all of which both Freedoom games have."""

    walls: tuple[str, ...]
    floors: tuple[str, ...]
    ceilings: tuple[str, ...]
    lamp: str
    pool: str


THEMES = {
    "base": Theme(
        ("STARTAN3", "STARGR2", "STARG3", "TEKGREN2"),
        ("FLOOR4_8", "FLOOR0_3", "FLOOR5_1"),
        ("CEIL3_5", "FLAT20"),
        "column",
        "NUKAGE1",
    ),
    "castle": Theme(
        ("BRICK7", "STONE2", "BSTONE1", "BRICK10"),
        ("FLAT5_7", "RROCK13", "FLAT1_1"),
        ("FLAT5_2", "RROCK10"),
        "candelabra",
        "NUKAGE1",
    ),
    "temple": Theme(
        ("MARBLE1", "GSTONE1", "MARBLE3"), ("DEM1_5", "DEM1_6", "FLAT1"), ("DEM1_5", "FLAT1"), "greentorch", "BLOOD1"
    ),
    "hell": Theme(
        ("SP_HOT1", "SKIN2", "SKULWALL", "ROCK4"),
        ("RROCK04", "FLAT5_3", "FLAT5_6"),
        ("FLOOR6_1", "FLOOR6_2"),
        "redtorch",
        "LAVA1",
    ),
    "cave": Theme(
        ("ROCK4", "ROCK2", "TANROCK7", "ASHWALL2"),
        ("RROCK16", "FLAT10", "RROCK19"),
        ("RROCK11", "GRNROCK"),
        "shortredtorch",
        "NUKAGE1",
    ),
    "mansion": Theme(
        ("WOOD1", "PANEL6", "WOOD9", "PANEL8"),
        ("FLAT5_1", "FLAT5_2", "FLOOR1_6"),
        ("CEIL1_1", "FLAT5_2"),
        "candelabra",
        "BLOOD1",
    ),
}


@dataclass(frozen=True)
class LevelSpec:
    """What a sentence asks of a level. A field that is None is left to the seed."""

    rooms: int | None = None
    room_size: int = 40  # cells from one room's middle to the next
    is_maze: bool = False
    keys: int | None = None
    key_colours: tuple[str, ...] = ()  # that must be among them
    doors: float = 0.4  # of the other passages
    theme: str | None = None
    light: int = 168
    sky: float = 0.15  # of the rooms
    climb: int = 16  # the highest step
    pools: float = 0.1
    monsters: float = 1.5  # a room
    cast: dict[str, int | None] = field(default_factory=dict)  # kinds, and how many of each if that is said
    look: str = ""


_MEANINGS: dict[str, dict[str, Any]] = {
    "tiny": {"rooms": 4},
    "small short little": {"rooms": 6},
    "large big long sprawling": {"rooms": 18},
    "huge vast enormous giant massive": {"rooms": 30},
    "maze labyrinth mazelike twisty": {"is_maze": True, "room_size": 24, "doors": 0.1, "sky": 0.03, "monsters": 0.5},
    "arena arenas halls spacious": {"room_size": 60, "doors": 0.1, "monsters": 4},
    "cramped narrow tight corridors": {"room_size": 28},
    "dark gloomy dim shadowy creepy spooky": {"light": 120},
    "bright lit": {"light": 216},
    "outdoor outdoors outside courtyard courtyards open ruins": {"sky": 0.85},
    "indoor indoors underground": {"sky": 0},
    "flat": {"climb": 0},
    "stairs steps hilly steep heights": {"climb": 24},
    "doors": {"doors": 0.9},
    "toxic slime nukage acid lava pools pits": {"pools": 0.7},
    "empty peaceful quiet deserted abandoned": {"monsters": 0},
    "easy": {"monsters": 0.6},
    "hard many lots crowded full swarming horde hordes dangerous": {"monsters": 4},
    "base tech techbase station lab laboratory factory facility military bunker metal": {"theme": "base"},
    "castle fortress fort dungeon brick stone medieval keep prison": {"theme": "castle"},
    "temple marble crypt tomb shrine cathedral palace": {"theme": "temple"},
    "hell hellish infernal demonic flesh": {"theme": "hell"},
    "cave caves cavern caverns mine rocky rock": {"theme": "cave"},
    "mansion house wooden wood manor library": {"theme": "mansion"},
}
_WORDS = {word: meaning for words, meaning in _MEANINGS.items() for word in words.split()}
_WORDS |= {
    phrase: {"look": name}
    for name, own in PHRASES.items()
    for phrase in own
    if name != NO_LOOK and phrase not in _WORDS
}
_EMPTY = """, a an the with and of in at by to some it is that has make me level map place very room rooms monsters
enemies locked door"""
_ANY = "monsters?|enemies|enemy"


def read_spec(sentence: str) -> LevelSpec:
    """Words that mean nothing here are named in a warning, unless they are all that there is."""
    if isinstance(sentence, str) and not sentence.strip():
        return LevelSpec()
    text, wanted = tidy(sentence, "A level's description"), dict[str, Any]()

    def take(pattern: str) -> list[str]:
        nonlocal text
        found, text = re.findall(pattern, text), re.sub(pattern, " ", text)
        return found

    text = re.sub(r"\b(?:no|without(?: any)?)\b", "0", text)
    text = re.sub(r"\b(?:an?|the) (key|room|monster)\b", r"1 \1", text)
    if colours := take(r"\b(blue|yellow|red)(?=(?: (?:,|and|an?|the|blue|yellow|red))* (?:key|door))"):
        wanted |= {"key_colours": tuple(dict.fromkeys(colours)), "keys": len(set(colours))}
    for count in take(r"(-?\d+) (?:\w+ )?(?:keys?|keycards?)\b"):
        wanted["keys"] = max(_within(count, 0, len(KEY_COLOURS), "keys"), wanted.get("keys", 0))
    if take(r"\bkeys?\b") and "keys" not in wanted:
        wanted["keys"] = 2
    for count in re.findall(r"(-?\d+)(?: [a-z]+)? rooms?\b", text):
        wanted["rooms"] = _within(count, max(wanted.get("keys", 0) + 1, 2), MAX_ROOMS, "rooms")
    text = re.sub(r"-?\d+(?=(?: [a-z]+)? rooms?\b)", "", text)
    wanted |= {"doors": 0} if take(r"\b0 doors?") else {}
    wanted |= {"monsters": 0.6} if "few" in sentence.lower() and take(rf"\b3 (?:{_ANY})") else {}
    text = _read_cast(text, wanted)
    looks, said = [], dict[str, Any]()
    for word in sorted(_WORDS, key=len, reverse=True):
        if take(rf"\b{word}\b"):
            looks += [_WORDS[word]["look"]] if "look" in _WORDS[word] else []
            said = _WORDS[word] | said if "is_maze" in _WORDS[word] or word.startswith("arena") else said | _WORDS[word]
    wanted = said | wanted | {"look": ", ".join(dict.fromkeys(looks))}
    if unknown := [word for word in text.split() if word not in _EMPTY.split()]:
        if len(wanted) == 1 and not looks:
            raise UserError(f'Nothing in "{sentence}" describes a level. Try "a dark maze with two keys".')
        warnings.warn(f"These words mean nothing to the level generator: {', '.join(unknown)}.", stacklevel=2)
    weather: dict[str, Any] = {"sky": 0.6} if {"rain", "snow", "sunlight"} & set(looks) else {}
    return replace(LevelSpec(), **(weather | wanted))


def _read_cast(text: str, wanted: dict[str, Any]) -> str:
    """Reads the monsters that the text asks for, and returns the rest of it. The kind "" is any monster."""
    kinds = load_rules(RulesFile()).actors
    named = [
        (name, found.span()) for name, found in find_kinds(text, [n for n, k in kinds.items() if k.monster and k.speed])
    ]
    named += [("", found.span()) for found in re.finditer(rf"(?<=\d )(?:{_ANY})\b", text)]
    cast: dict[str, int | None] = {}
    for name, (start, end) in sorted(named, key=lambda each: each[1], reverse=True):
        count = re.search(r"(-?\d+|\ban?) $", text[:start])
        said = (
            None
            if not count
            else 1
            if count[1].isalpha()
            else _within(count[1], 0, MAX_MONSTERS, f"of {spoken(name) or 'monster'}")
        )
        cast[name], text = said, text[: count.start() if count else start] + text[end:]
    wanted |= {"cast": dict(reversed(cast.items()))} if cast else {}
    return text


def _within(count: str, least: int, most: int, what: str) -> int:
    if not least <= int(count) <= most:
        raise UserError(f"This level can have from {least} to {most} {what}, not {count}.")
    return int(count)
