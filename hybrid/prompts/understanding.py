"""Turns a prompt into edits. Every word must be accounted for, or the whole of it is refused."""

import copy
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from hybrid.prompts import abilities, actors, belongings, surroundings
from hybrid.prompts.actors import Edits
from hybrid.prompts.art_direction import direct_art, look_like
from hybrid.prompts.asides import without_asides
from hybrid.prompts.footage import Source, read_pictures
from hybrid.prompts.idioms import in_plain_words
from hybrid.prompts.matcher import EMPTY_WORDS, likely_intents, unexplained, with_slips_mended
from hybrid.prompts.request import Request, Scene
from logic.engines.engine import NotEditable
from logic.io.errors import UserError
from logic.language.names import tidy
from logic.world.edits import read_edit
from logic.world.materials import SUBSTANCE_WORDS, colour_named, describe_picture

_MAX_CLAUSES = 12
_BUILDERS: dict[str, Callable[[Request], Edits | None]] = {
    **{each.__name__: each for each in (actors.spawn, actors.vary, actors.replace, actors.remove, actors.kill)},
    **{each.__name__: each for each in (abilities.damage, abilities.endless_ammo)},
    **{each.__name__: each for each in (abilities.invulnerable, abilities.invisible)},
    "fast": partial(abilities.speed, usual=2),
    "slow": partial(abilities.speed, usual=0.5),
    **{each.__name__: each for each in (belongings.give, belongings.take, belongings.heal, belongings.hurt)},
    **{each.__name__: each for each in (belongings.armor, surroundings.open_door, surroundings.close_door)},
    **{each.__name__: each for each in (surroundings.look, surroundings.clear_look, surroundings.restore_light)},
    **{each.__name__: each for each in (surroundings.material, surroundings.clear_materials)},
    **{each.__name__: each for each in (surroundings.light, surroundings.clear_lights)},
    "dark": partial(surroundings.brightness, change={"to": 48}),  # the nearest few steps can still be made out
    "dim": partial(surroundings.brightness, change={"by": -48}),
    "bright": partial(surroundings.brightness, change={"to": 255}),
    "low_gravity": partial(surroundings.gravity, usual=0.25),
    "no_gravity": partial(surroundings.gravity, usual=0),
    "high_gravity": partial(surroundings.gravity, usual=2),
    "usual_gravity": partial(surroundings.gravity, usual=1),
    "raise_plane": partial(surroundings.move_plane, sign=1),
    "lower_plane": partial(surroundings.move_plane, sign=-1),
}
_VERBS = """put spawn summon add place give make turn open close shut set kill remove heal let switch take raise lower
drop replace"""
_NEW_CLAUSE = re.compile(rf"(?: ,| and)* then | (?:, and|,|and|but) (?=(?:also )?(?:{'|'.join(_VERBS.split())})\b)")
_JOINT = re.compile(r" (?:, and|,|and|with|plus) ")
_NEED_A_VERB = ("remove", "kill", "take", "open_door", "close_door")  # for these, naming a thing is not enough
_NEED_THEIR_WORD = ("dark", "dim", "bright", "restore_light")
_QUESTION = re.compile(
    r"(?:how|what|whats|where|wheres|who|why|which|is|are|am|does|did|do i|have i)\b(?! about| it possible)"
)
_WEIGHTY = {
    *("behind", "left", "above", "below", "double", "triple", "half", "infinite", "forever", "random", "only"),
    *("instead", "each", "off", "no", "stop", "less", "fewer", "friendly", "explosive", "respawn"),
    *("seconds", "minutes", "indoors", "inside", "lightning", "thunder", "shoot", "shoots"),
}
_DENIALS = {"dont", "not", "never", "except", "unless", "if", "when", "whenever", "until", "without"}
_WRITTEN_EDIT = re.compile(r"[{\[]|\w+\s*=\s*[\"'\d]")
_LATER = re.compile(
    r"\b(?:over time|(?:on|upon|after|at) (?:death|dying|kill|hit|impact)"
    r"|(?:per|every|each) (?:\d+ )?(?:sec|min|time|kill)\w*|regen\w*|gradually)\b"
)
_HINT = 'Try "put three imps behind me", "open the red door", "fog" or "green marble walls".'


class _NotUnderstood(UserError):
    """The words were not understood. A request that is understood and cannot be done is a plain `UserError`."""


def understand(scene: Scene, text: str | None, picture: Source | None = None) -> Edits:
    if picture is not None:
        return _from_picture(scene, text, picture)
    tidied = in_plain_words(tidy(text, "A prompt"))
    if _WRITTEN_EDIT.match(written := str(text).strip()):
        return _written_edits(written)
    if len(_JOINT.findall(tidied)) + tidied.count(" then ") >= _MAX_CLAUSES:
        raise UserError(f"A prompt has at most {_MAX_CLAUSES} parts.")
    try:
        return _all_clauses(scene, tidied)
    except _NotUnderstood:
        if (plain := without_asides(tidied, Request(scene, tidied).kinds)) and plain != tidied:
            return _all_clauses(scene, plain)
        if (mended := with_slips_mended(tidied)) != tidied:
            return _all_clauses(scene, in_plain_words(mended))
        raise


def _written_edits(text: str) -> Edits:
    """One edit or a list of them, as a rules file spells it."""
    try:
        given = tomllib.loads(f"edits = {text if text.startswith(('{', '[')) else f'{{ {text} }}'}")["edits"]
    except (ValueError, RecursionError) as error:
        raise UserError(f'That is not an edit such as {{ set = "player.health", to = 50 }}: {error}.') from error
    if not (edits := given if isinstance(given, list) else [given]):
        raise UserError("That list holds no edits.")
    return [read_edit(each).model_dump(exclude_none=True) for each in edits]


def _all_clauses(scene: Scene, text: str) -> Edits:
    if denials := sorted(_DENIALS & set(text.split())):
        raise _NotUnderstood(f'A prompt says what is to happen now, so it cannot have "{denials[0]}".')
    if later := _LATER.search(text):
        raise _NotUnderstood(f'A prompt says what is to happen now, so it cannot have "{later[0]}".')
    try:
        edits = [edit for clause in _NEW_CLAUSE.split(text) for edit in _longest_first(scene, clause)]
    except _NotUnderstood as error:
        if " " in _NEW_CLAUSE.split(text)[0]:
            raise
        try:
            edits = _clause(scene, text)  # as in "unlock and open the door"
        except _NotUnderstood:
            raise error from None
    if not edits:
        raise _NotUnderstood(f'"{text}" asks for nothing. {_HINT}')
    return edits


def _longest_first(scene: Scene, text: str) -> Edits:
    """A slow and harmless demon is one request; fog and low gravity are two."""
    try:
        return _clause(scene, text)
    except _NotUnderstood:
        for joint in reversed(list(_JOINT.finditer(text))):
            if joint[0] == " with " and not _is_about_the_level(Request(scene, text[joint.end() :])):
                continue  # an imp with a shotgun is not an imp and a shotgun
            with suppress(_NotUnderstood):
                return _clause(scene, text[: joint.start()]) + _longest_first(scene, text[joint.end() :])
        raise


def _is_about_the_level(request: Request) -> bool:
    return not (request.named() or {"health", "armor", "speed", "damage"} & {*request.words})


def _clause(scene: Scene, text: str) -> Edits:
    if set(text.replace(",", " ").split()) <= EMPTY_WORDS:
        return []
    if _QUESTION.match(text):
        raise _NotUnderstood(f'"{text}" is a question, and a prompt only makes changes. {_HINT}')
    skeleton, strange = Request(scene, text).skeleton(), list[str]()
    for intent in likely_intents(skeleton, _evident_intents(text, skeleton)):
        request, refusal, edits = Request(scene, text), None, None
        try:
            edits = copy.deepcopy(intent.edits) or _BUILDERS[intent.name](request)
        except NotEditable:
            raise
        except UserError as error:
            refusal = error
        left = [word for word in request.skeleton().split() if word not in request.used]
        unknown = unexplained(intent, left) + [word for word in left if word in ("monster", "item", "object")]
        unknown = [word for word in left if _is_weighty(word) and word not in intent.words] + unknown
        unknown += [] if refusal else [f"{number:g}" for number in request.unspent]
        if (intent.edits or intent.name in _NEED_A_VERB) and set(left) <= EMPTY_WORDS:
            continue
        if intent.name in _NEED_THEIR_WORD and not (intent.own_words - EMPTY_WORDS) & {*skeleton.split()}:
            continue  # "scary" may stand beside "dark", and does not mean it
        if refusal and not unknown:
            raise refusal
        if edits and not unknown:
            return edits
        strange = strange or [word for word in unknown if word in text.split()]
    because = f': nothing is known of "{strange[0]}" here' if strange else ""
    raise _NotUnderstood(f'"{text}" is not something that a prompt can do{because}. {_HINT}')


def _evident_intents(text: str, skeleton: str) -> list[str]:
    """Those that a clause's form or one word gives away, however unlike their examples the rest of it is."""
    words = set(skeleton.split())
    evident = {
        "replace": actors.REPLACING.search(text) and words & {"monster", "item", "object"},
        "endless_ammo": "infinite ammo" in text,
        "damage": "instakill" in words,
    }
    return [name for name, is_evident in evident.items() if is_evident]


def _is_weighty(word: str) -> bool:
    """A word that changes what is asked for. That it is like a known word does not explain it: fast is like slow."""
    return (
        word in _WEIGHTY
        or word in actors.TRAIT_WORDS - EMPTY_WORDS
        or word in SUBSTANCE_WORDS
        or bool(colour_named(word))
    )


def _from_picture(scene: Scene, text: str | None, picture: Source) -> Edits:
    """The words say what is to be like it: some surfaces, or the look. With none, it is the whole level."""
    pictures = read_pictures(picture)
    if text is None or not str(text).strip():
        return direct_art(scene.stylist, pictures)
    request = Request(scene, tidy(text, "A prompt").replace("like this", ""))
    edits = [
        {"set": path, "to": describe_picture(pictures[len(pictures) // 2])}
        for path in surroundings.surfaces_in(request)
    ]
    if request.take({"look", "weather", "mood", "atmosphere", "lighting"}) and not edits:
        edits = [look_like(scene.stylist, pictures)]
    if not edits:
        raise UserError('With a picture, say "walls", "floors", "ceilings", "this wall" or "look", or nothing at all.')
    return edits
