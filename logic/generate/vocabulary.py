"""The words that describe a level, and the fields of its spec that each one sets."""

from typing import Any

from logic.world.look_phrases import NO_LOOK, PHRASES

Meaning = dict[str, Any]


def _by_word(meanings: dict[str, Any]) -> dict[str, Any]:
    return {word.replace("_", " "): meaning for words, meaning in meanings.items() for word in words.split()}


# Rooms in a level, and the reach in cells of one room of that size.
SIZES: dict[str, tuple[int, int]] = _by_word(
    {
        "tiny": (4, 14),
        "small short little compact quick": (6, 20),
        "medium medium_sized mid_sized medium_size medium_length": (13, 28),
        "large big long sprawling grand": (20, 36),
        "huge vast enormous giant massive gigantic": (30, 56),
    }
)
QUALITIES: dict[str, Meaning] = _by_word(
    {
        "maze mazes labyrinth labyrinthine mazelike maze_like": {"is_maze": True},
        "linear": {"is_linear": True},
        "nonlinear non_linear interconnected looping": {"is_linear": False, "loops": 4},
        "cramped narrow tight claustrophobic": {"room_scale": 0.7, "passage_width": 4},
        "spacious roomy wide_open": {"room_scale": 1.5},
        "winding twisty twisting": {"is_winding": True},
        "dark gloomy dim shadowy creepy spooky dimly_lit poorly_lit low_light darkness": {"light": 120},
        "pitch_black pitch_dark": {"light": 80},
        "bright well_lit brightly_lit": {"light": 216},
        "flickering flickering_lights flickering_light flickering_lighting": {"flickers": True},
        "outdoor outdoors outside open_air open_sky ruins": {"sky": 0.85},
        "indoor indoors underground": {"sky": 0},
        "courtyards": {"sky": 0.4},
        "flat": {"relief": 0},
        "hilly steep heights vertical verticality height_variation height_changes height_differences elevation_changes "
        "multi_level": {"relief": 1.5},
        "climbing ascending upward upwards": {"slope": 1},
        "descending descent descends downward downwards": {"slope": -1},
        "high_ceilings tall_ceilings high_ceiling": {"headroom": 288},
        "low_ceilings low_ceiling": {"headroom": 112},
        "empty peaceful": {"crowd": 0},
        "crowded slaughter slaughtermap": {"crowd": 2.5},
        "easy beginner beginners beginner_friendly gentle": {"difficulty": -1},
        "hard hardest difficult tough brutal challenging dangerous brutally_hard": {"difficulty": 1},
        "base tech techbase station lab laboratory factory facility military bunker metal industrial outpost uac": {
            "theme": "base"
        },
        "castle fortress fort dungeon brick stone medieval prison gothic citadel": {"theme": "castle"},
        "temple marble crypt tomb shrine cathedral palace": {"theme": "temple"},
        "hell hellish infernal demonic flesh hellscape": {"theme": "hell"},
        "cave caves cavern caverns mine rocky rock": {"theme": "cave"},
        "mansion house wooden wood manor library": {"theme": "mansion"},
    }
)
# What a word means after "not" or "no", by the field that it sets and the value.
OPPOSITES: dict[tuple[str, Any], Meaning] = {
    ("light", 120): {"light": 184},
    ("sky", 0.85): {"sky": 0},
    ("is_maze", True): {"is_maze": False},
    ("is_linear", True): {"is_linear": False},
    ("difficulty", 1): {"difficulty": -1},
    ("relief", 1.5): {"relief": 0},
    ("flickers", True): {"flickers": False},
}
# What a level has only if nothing else is said.
HINTS: dict[str, Meaning] = _by_word({"quiet deserted abandoned": {"crowd": 0.4}, "open": {"room_scale": 1.4}})
LOOKS = {phrase: name for name, own in PHRASES.items() for phrase in own if name != NO_LOOK and phrase not in QUALITIES}
LIQUIDS: dict[str, str] = _by_word(
    {"lava magma": "lava", "toxic slime nukage acid sludge radioactive": "slime", "blood": "blood", "water": "water"}
)
# Patterns for the ways to say how many, in a sentence whose "few" has not been made a number.
AMOUNTS = {
    "few": r"(?:very )?(?:scant(?: of)?|scarce|limited|sparse|minimal|hardly any|barely any|almost no|handful of"
    r"|not (?:too )?(?:much|many|a lot of)|(?:little|low|tight)(?: on)?(?= ammo| health))",
    "many": r"(?:a )?(?:lots?|loads|plenty|tons|hordes?|swarms?|dozens|army) of|numerous|plentiful|generous|abundant"
    r"|(?:full|packed|filled|crawling|swarming|teeming|infested|overrun) (?:of|with|by)",
    "200": r"hundreds of",
    "0": r"(?:no|without|free of|avoid|(?:dont|do not) (?:want|use|include|add|put))(?: any| an?)?",
}
# Where a thing is to be: as said before its name, and after it.
_LAST_ROOM = r"(?:very )?(?:end|exit|finale?|last)(?: room)?"
PLACES = {
    "end": (
        r"(?:ends?|ending|finish\w*|culminat\w+) (?:with|in)|final|finale",
        rf"(?:at|in|near|for|by|before|guarding|guards) the {_LAST_ROOM}|finale",
    ),
    "start": (
        r"(?:starts?|starting|begins?)(?: me| you| the player)?(?: off| out)? with",
        r"(?:at|in|near|from) the (?:very )?(?:start|beginning|first room|starting room)|early(?: on)?",
    ),
    "secret": (r"hidden|hide|hides|hiding|secret", r"(?:hidden )?in an? secret(?: room| area)?|hidden"),
}
# Words that ask for nothing, or for what every level has.
_FILLERS = """a an the with and of in to some it its is are be that which has have having make me i id like want
give create generate build design please can could would should you we level map place very really
room rooms area areas corridors hallways passages tunnels exit but plus
also there where for this themed theme style set featuring containing including player doom lighting
lights at pistol"""
FILLERS = frozenset(_FILLERS.split())
