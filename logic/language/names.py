"""What people call the things of Doom and Freedoom, and how they count them."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from logic.io.errors import UserError

MAX_TEXT_LENGTH = 400
KEY_COLOURS = ("blue", "yellow", "red")
# The first of each is what messages call it.
_NAMES = {
    "zombieman": "zombie, zombie man, zombiemen, former human, trooper, soldier, rifleman",
    "shotgunguy": "shotgun zombie, shotgun guy, shotgunner, sergeant",
    "chaingunguy": "chaingunner, chaingun guy, chaingun zombie, minigun zombie, commando, heavy weapon dude",
    "wolfensteinss": "SS guard",
    "doomimp": "imp, serpentipede",
    "demon": "demon, pinky, pinkie, pinky demon, flesh worm",
    "spectre": "spectre, specter, stealth worm",
    "lostsoul": "lost soul, flying skull, hatchling",
    "cacodemon": "cacodemon, caco, trilobite",
    "painelemental": "pain elemental, matribite",
    "baronofhell": "baron of hell, baron, barons of hell, pain lord",
    "hellknight": "hell knight, knight, pain bringer",
    "revenant": "revenant, skeleton, octaminator",
    "fatso": "mancubus, mancubi, combat slug",
    "arachnotron": "arachnotron, spider, technospider",
    "archvile": "arch vile, vile, necromancer",
    "cyberdemon": "cyberdemon, cyber demon, assault tripod",
    "spidermastermind": "spider mastermind, mastermind, spider demon, spiderdemon",
    "explosivebarrel": "barrel, explosive barrel, exploding barrel",
    "burningbarrel": "burning barrel",
    "chainsaw": "chainsaw, chain saw, ripsaw",
    "pistol": "pistol, handgun",
    "shotgun": "shotgun, boomstick",
    "supershotgun": "super shotgun, ssg, double barrelled shotgun, double barreled shotgun, double barrel shotgun",
    "chaingun": "chaingun, chain gun, minigun, machine gun, gatling gun",
    "rocketlauncher": "rocket launcher, missile launcher, bazooka",
    "plasmarifle": "plasma rifle, plasma gun",
    "bfg9000": "BFG 9000, bfg",
    "clip": "clip, ammo clip, magazine",
    "clipbox": "box of bullets, boxes of bullets, ammo box",
    "shell": "pack of shells",
    "shellbox": "box of shells, boxes of shells, shell box",
    "rocketammo": "rocket round",
    "rocketbox": "box of rockets, boxes of rockets, rocket box",
    "cell": "energy cell",
    "cellpack": "cell pack, energy pack",
    "backpack": "backpack",
    "stimpack": "stimpack, stim pack, stimpak",
    "medikit": "medikit, medkit, med kit, health pack, health kit, first aid kit, medical kit",
    "healthbonus": "health bonus, potion, health potion",
    "armorbonus": "armor bonus, helmet",
    "soulsphere": "soulsphere, soul sphere, supercharge",
    "megasphere": "megasphere, mega sphere",
    "greenarmor": "green armor, armor vest",
    "bluearmor": "blue armor, megaarmor, mega armor",
    "berserk": "berserk pack, berserk",
    "invulnerabilitysphere": "invulnerability sphere",
    "blursphere": "blur sphere, invisibility sphere",
    "radsuit": "radiation suit, rad suit, hazmat suit",
    "infrared": "light amplifier, night vision, night vision goggles, goggles",
    "allmap": "computer map",
    **{f"{hue}card": f"{hue} keycard, {hue} key, {hue} card, {hue} key card" for hue in KEY_COLOURS},
    **{f"{hue}skull": f"{hue} skull key, {hue} skull" for hue in KEY_COLOURS},
    "redtorch": "red torch, torch",
    "bluetorch": "blue torch",
    "greentorch": "green torch",
    "techlamp": "lamp, floor lamp",
    "candlestick": "candle",
    "techpillar": "pillar, column",
    "bigtree": "tree",
    "deadmarine": "corpse, dead body",
}
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMBERS = {word: number for number, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS, 2)}
_GROUPS = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 1_000_000}
_AMOUNTS = {"couple": 2, "pair": 2, "single": 1, "few": 3, "trio": 3, "several": 4, "twice": 2, "thrice": 3, "once": 1}
_SPELLINGS = {"armour": "armor", "colour": "color", "gray": "grey", "ammunition": "ammo", "hp": "health"}
_SPELLINGS |= {"grav": "gravity", "invuln": "invulnerability", "invis": "invisible", "n": "and", "w": "with"}


def spoken(kind: str) -> str:
    return _NAMES.get(kind, kind.replace("_", " ")).split(",")[0].replace("armor", "armour")


def tidy(text: object, what: str) -> str:
    """In lower case, with one space between words, numbers in digits, and a comma for any stop."""
    if not isinstance(text, str) or not text.strip():
        raise UserError(f"{what} must be some words, not {text!r:.40}.")
    if len(text) > MAX_TEXT_LENGTH:
        raise UserError(f"{what} has at most {MAX_TEXT_LENGTH} characters, and this has {len(text):,}.")
    text = re.sub(
        r"(?<=\d),(?=\d{3})|['’]",
        "",
        text.lower().replace("%", " percent").replace("&", " and ").replace(" + ", " and ").replace(" - ", ", "),
    )
    words = re.findall(
        r"(?<!\w)-?\d+(?:\.\d+)?(?!\w)|#?\w+|[,;:.!?\n—]", re.sub(r"(?<=\d)(?=(?:hp|x|s)\b)|(?<=\bx)(?=\d)", " ", text)
    )
    tidied: list[str] = []
    for word in ("," if word in ",;:.!?\n—" else _SPELLINGS.get(word, word) for word in words):
        before = int(tidied[-1]) if tidied and tidied[-1].isdecimal() else None
        if word in _GROUPS:
            tidied[len(tidied) - (before is not None) :] = [str((before or 1) * _GROUPS[word])]
        elif word in _NUMBERS and before and before >= 20 and not before % 10:
            tidied[-1] = str(before + _NUMBERS[word])
        else:
            tidied.append(str((_NUMBERS | _AMOUNTS).get(word, word)))
    return " ".join(tidied).replace("half a 12", "6").strip(" ,")


def numbers_in(text: str) -> list[float]:
    return [float(each) for each in re.findall(r"(?<![\w#])-?\d+(?:\.\d+)?(?!\w)", text)]


def find_kinds(text: str, kinds: Iterable[str]) -> list[tuple[str, re.Match[str]]]:
    """Each of `kinds` that a tidied text names, in the singular or the plural. A longer name wins."""
    pattern, names = _names_of(frozenset(kinds))
    return [(names[found[1] or found[2] + "y"], found) for found in pattern.finditer(text)]


@lru_cache(4)
def _names_of(kinds: frozenset[str]) -> tuple[re.Pattern[str], Mapping[str, str]]:
    # To a player, a shell and a cell are ammo and not the things that hold it.
    names = {
        name: kind for kind in kinds - {"shell", "cell", "blood", "rocket"} for name in (kind, kind.replace("_", " "))
    }
    names |= {name.strip().lower(): kind for kind in kinds & set(_NAMES) for name in _NAMES[kind].split(",")}
    longest_first = sorted(names, key=len, reverse=True)
    stems = "|".join(re.escape(name[:-1]) for name in longest_first if name.endswith("y")) or "(?!)"
    return re.compile(rf"\b(?:({'|'.join(map(re.escape, longest_first))})(?:e?s)?|({stems})ies)\b"), names
