"""Each map's title, sky, music and exits, as MAPINFO, ZMAPINFO and UMAPINFO give them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from logic.wad.mod.colours import read_colour
from logic.wad.mod.text import Text, Words, as_number
from logic.wad.stack import typed_name

THE_END = "the end"  # in place of a next map; no map has a name in lower case
_DEFAULTS = ("defaultmap", "adddefaultmap", "gamedefaults")
_OTHER_BLOCKS = (
    *("episode", "clearepisodes", "cluster", "clusterdef", "skill", "clearskills", "gameinfo", "intermission"),
    *("automap", "automap_overlay", "doomednums", "spawnnums", "conversationids", "damagetype"),
)
_ENDING = re.compile("END(GAME.?|PIC|BUNNY|CAST|DEMON|SEQUENCE|TITLE|CHESS|UNDERWATER|BUYSTRIFE)")
_UNIVERSAL_ENDINGS = ("endgame", "endpic", "endbunny", "endcast")
_HEXEN_SKY_SPEED = 256


@dataclass(frozen=True)
class MapInfo:
    """A title or a tune that begins with $ is the key of a string."""

    title: str = ""
    sky: str = "SKY1"
    sky_speed: float = 0.0  # columns a tic
    music: str = ""  # a lump, or a path in a PK3
    next: str = ""  # a map or THE_END; empty if nothing says
    secret_next: str = ""
    number: int = 0  # by which a Hexen line names it
    fade: int = 0  # the colour of fog, as 0xRRGGBB
    outdoor_fade: int | None = None  # the same under the sky
    contrast: tuple[int, int] = -16, 16  # added to the light of east-west walls, and of north-south ones
    smooth_contrast: bool = False
    unread: frozenset[str] = frozenset()  # its other keywords


def read_map_infos(texts: list[Text], unread: set[str]) -> dict[str, MapInfo]:
    """The maps of MAPINFO or ZMAPINFO, in either syntax. It adds the other kinds of block to `unread`."""
    found, default = dict[str, MapInfo](), MapInfo()
    for text in texts:
        words = Words(text)
        while words:
            if (key := words.key()) == "map":
                name = _map_name(words.name())
                title = "$" * words.accept("lookup") + (words.take("a title") if words.next != "{" else "")
                found[name] = _read_block(words, replace(default, title=title, number=number_of(name)))
            elif key in _DEFAULTS:
                default = _read_block(words, MapInfo() if key == "defaultmap" else default)
            else:
                unread.add(key)
                words.rest_of_line()
                while words and words.next not in ("map", "{", *_DEFAULTS, *_OTHER_BLOCKS):
                    words.key(), words.rest_of_line()
                words.skip_block()
    return found


def read_universal(texts: list[Text], before: Mapping[str, MapInfo]) -> dict[str, MapInfo]:
    """The maps of UMAPINFO, which changes only what it names."""
    found = {}
    for words in map(Words, texts):
        while words:
            if not words.accept("map"):
                raise words.error('expected "map"')
            name = words.name()
            if words.next != "{":
                raise words.error("expected an opening brace")
            found[name] = _read_block(words, before.get(name, MapInfo(number=number_of(name))))
    return found


def _read_block(words: Words, info: MapInfo) -> MapInfo:
    has_braces = words.accept("{")
    while words.in_block() if has_braces else words and words.next not in ("map", *_DEFAULTS, *_OTHER_BLOCKS):
        key = words.key()
        values = [] if has_braces and words.next != "=" else words.rest_of_line()
        words.skip_block()  # an ending can have one
        info = _with_property(info, key, values, 1 if has_braces else _HEXEN_SKY_SPEED)
    return info


def _with_property(info: MapInfo, key: str, values: list[str], sky_unit: int) -> MapInfo:
    first, second, *_ = *values, "", ""
    match key:
        case "levelname":
            return replace(info, title=first)
        case "sky1" | "skytexture" if first:
            return replace(info, sky=typed_name(first), sky_speed=(as_number(second) or 0) / sky_unit)
        case "music":
            return replace(info, music=first)
        case "next":
            return replace(info, next=_destination(first))
        case "secretnext" | "secret" | "nextsecret":
            return replace(info, secret_next=_destination(first))
        case "levelnum":
            return replace(info, number=int(as_number(first) or 0))
        case "fade":
            return replace(info, fade=read_colour(first))
        case "outsidefog":
            return replace(info, outdoor_fade=read_colour(first))
        case "evenlighting":
            return replace(info, contrast=(0, 0))
        case "horizwallshade":
            return replace(info, contrast=(2 * int(as_number(first) or 0), info.contrast[1]))
        case "vertwallshade":
            return replace(info, contrast=(info.contrast[0], 2 * int(as_number(first) or 0)))
        case "smoothlighting":
            return replace(info, smooth_contrast=True)
        case _ if key in _UNIVERSAL_ENDINGS:
            goes_on = "" if info.next == THE_END else info.next
            return replace(info, next=goes_on if first.lower() == "false" else THE_END)
    return replace(info, unread=info.unread | {key})


def _destination(typed: str) -> str:
    return THE_END if _ENDING.fullmatch(typed_name(typed)) else _map_name(typed_name(typed))


def _map_name(name: str) -> str:
    """Hexen numbers its maps."""
    return f"MAP{int(name):02}" if re.fullmatch("[0-9]{1,2}", name) else name


def number_of(name: str) -> int:
    if episode := re.fullmatch("E([1-9])M([0-9])", name):
        return 10 * int(episode[1]) - 10 + int(episode[2])
    return int(name[3:]) if re.fullmatch("MAP[0-9]{1,5}", name) else 0
