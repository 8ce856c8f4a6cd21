"""Rewrites cheat codes, Doom's slang and compound colours in the plain words that the rest of this package knows."""

import re

from logic.world.materials import SHADE_WORDS, colour_named

_ENDLESS = "(?:infinite|unlimited|endless|limitless|bottomless|inf)"
_FOES = r"(?:all )?(?:of )?(?:the )?(?:enemies|monsters|demons|everything|everyone|enemy|monster)"
_IDIOMS = {
    r"\biddqd\b": "god mode",
    r"\bidkfa\b": "all weapons then all keys then full ammo then full armor",
    r"\bidfa\b": "all weapons then full ammo then full armor",
    r"\bidchoppers\b": "give me the chainsaw",
    rf"\b{_ENDLESS} (health|lives|life) and {_ENDLESS}? ?ammo\b": r"infinite \1 then infinite ammo",
    rf"\b{_ENDLESS} ammo and {_ENDLESS}? ?(health|lives|life)\b": r"infinite ammo then infinite \1",
    rf"\b{_ENDLESS} (?:health|lives|life)\b": "god mode",
    rf"\b{_ENDLESS} (?:ammo|bullets)\b": "infinite ammo",
    r"\b(?:i )?never (?:run|running) out of (?:ammo|bullets)\b": "infinite ammo",
    r"\b(?:i )?(?:never|cant|cannot) die\b|\btake 0 damage\b|\btake no damage\b": "god mode",
    rf"\b(?:make )?{_FOES} (?:dies? in|takes? only|die with) 1 (?:hit|shot)\b": "instakill",
    r"\b1 (?:hit|shot) kills?\b(?: mode)?|\binsta(?:nt)? ?(?:kills?|gib)\b": "instakill",
    r"\bblood red\b": "darkred",
    r"\b(?:neon|toxic|acid|radioactive) green\b": "lime",
    r"\b(?:neon|hot|bright) pink\b": "hotpink",
    r"\b(?:neon|electric|vivid) (?=blue|red|yellow|purple|orange)": "",
    r"\b(an?|\d+) boss(?:es)?(?: monsters?| fight)?\b": r"\1 cyberdemon",
    r"\b(ignore|stop attacking|stop shooting(?: at)?|not attack) me\b": "harmless",
    r"\benemys\b": "enemies",
    r"\bslippery (?:ice|icy) (floors?|ground)\b|\b(?:ice|icy) slippery (floors?)\b": "slippery floors then ice floors",
    r"\bflood the (?:level|map|world) with water\b": "underwater",
    r"\bmedpack": "medikit",
    r"\b(?:the )?(floors?|ground) (?:is|are) (?:now )?lava\b": r"lava \1",
    r"\b(\d+) times as (much|many)\b": r"\1 x",
}


def in_plain_words(text: str) -> str:
    """Of a tidied text."""
    for pattern, plain in _IDIOMS.items():
        text = re.sub(pattern, plain, text)
    words: list[str] = []
    for word in text.split():  # "sky blue" is one of CSS's colours
        is_compound = words and words[-1] not in SHADE_WORDS and colour_named(word) and colour_named(words[-1] + word)
        words[len(words) - bool(is_compound) :] = [words[-1] + word if is_compound else word]
    return " ".join(words)
