"""Says which kinds of request a clause is most like, and which of its words a kind leaves unexplained."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from torch import Tensor

from logic.world.look_phrases import NO_LOOK, PHRASES
from logic.world.materials import SUBSTANCE_WORDS, colour_named
from renderer.text_encoder import embed_texts

IMPOSSIBLE = "impossible"
_EMPTY = """
a an the some me my i we us you it its is are be am to of in on at for with and or that this those these them please
now just can could would will like want need id ill lets let so make set have get there here all very really bit
kindly hey ok okay thanks right also should into as from up around over out little whole entire completely
everything everywhere level map game room place area side again one which who but go time current currently im love
wish were was got do does give gimme ive having how about maybe perhaps think possible possibly mind pls plz thank
yo hi alright oh well actually quickly immediately instantly asap quite pretty rather much more too try say wanna
gonna going been thats theres our your their any something sort kind by then may might must shall lemme gotta needs
wanted wants use couldya ya u ur youd youll him her his he they em such kinda sorta totally seriously literally
honestly basically absolutely definitely simply only even still already instead anymore today tonight soon quick
real super nice cool awesome good great fun proper decent lovely fine sweet lol lmao haha yeah yes yep um uh hmm ugh
ouch ow wow whoa man dude bro buddy mate sir computer cheers ty thx sorry favor bother enough chance way able see
seeing look looks find finding turn turned made making gets getting put while moment second sec things stuff lot
lots plenty bunch whatever anyway though ahead help theyre"""
_POLITENESS = re.compile(
    r"^(?:(?:hey|ok|okay|please|now|(?:can|could|would|will) you|lets|i think) )+| (?:please|for me|now|thanks)$"
)
EMPTY_WORDS = frozenset(_EMPTY.split())  # they may be left unexplained
_MIN_LIKENESS, _MARGIN = 0.45, 0.2  # to the nearest example; by which a kind may trail the best and still be tried
_SHARED_WORDS = 0.25  # sentence encoders put "on" close to "off", so the very words count too
_SYNONYM = 0.62


@dataclass(frozen=True)
class Intent:
    """One kind of request, with the example sentences that it is recognised by."""

    name: str
    edits: list[dict[str, Any]]  # if they are always the same
    examples: Tensor
    words: frozenset[str]
    own_words: frozenset[str]  # those of its examples


def load_language_model() -> None:
    """The first prompt would, and it takes seconds."""
    _intents()


def likely_intents(skeleton: str, evident: list[str]) -> list[Intent]:
    """The `evident` first and then the likeliest, as far as the first that is impossible."""
    embedding, words = _embed(_plain(_POLITENESS.sub("", skeleton))), set(_plain(skeleton).split()) - EMPTY_WORDS
    likeness = {intent.name: float((intent.examples @ embedding).max()) for intent in _intents()}

    def score(intent: Intent) -> float:
        # What cannot be done has examples on every subject, so sharing its words says little.
        shared = 0.6 if intent.name == IMPOSSIBLE else len(words & intent.words) / max(len(words), 1)
        return likeness[intent.name] + _SHARED_WORDS * shared

    ranked = sorted(_intents(), key=score, reverse=True)
    ranked = ranked[: [each.name for each in ranked].index(IMPOSSIBLE)]
    return [each for each in _intents() if each.name in evident] + [
        each for each in ranked if likeness[each.name] >= _MIN_LIKENESS and score(each) >= score(ranked[0]) - _MARGIN
    ]


def unexplained(intent: Intent, words: list[str]) -> list[str]:
    """The words that the intent's examples neither hold nor hold anything like."""
    strange = [word for word in words if word not in EMPTY_WORDS and word not in intent.words]
    if intent.name == "look":  # much is like a word of some look, and is not drawn
        return strange
    return [word for word in strange if (_vocabulary(intent.words) @ _embed(word)).max() < _SYNONYM]


def with_slips_mended(text: str) -> str:
    """Mends only two neighbouring letters that are swapped, since a looser guess would turn dragons into demons."""
    known = EMPTY_WORDS.union(*(intent.words for intent in _intents()))

    def mended(word: str) -> str:
        swaps = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, len(word) - 1))
        return word if word in known else next((each for each in swaps if each in known), word)

    return " ".join(map(mended, text.split()))


@cache
def _intents() -> list[Intent]:
    table = tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))
    table["look"]["examples"] += [phrase for name, own in PHRASES.items() if name != NO_LOOK for phrase in own]
    return [
        Intent(
            name,
            own.get("edits", []),
            embed_texts([*map(_plain, own["examples"])]),
            frozenset(_words([*own["examples"], own.get("words", "")])),
            frozenset(_words(own["examples"])),
        )
        for name, own in table.items()
    ]


def _plain(text: str) -> str:
    """One colour stands for all, and one substance."""
    return " ".join(
        "brick" if word in SUBSTANCE_WORDS else "red" if colour_named(word) else word for word in text.split()
    )


def _words(examples: list[str]) -> list[str]:
    return " ".join(examples).replace(",", " ").split()


@cache
def _vocabulary(words: frozenset[str]) -> Tensor:
    # A stand-in is like too much: a dragon is like a monster, and is not one of ours.
    return embed_texts(sorted(words - EMPTY_WORDS - {"monster", "monsters", "item", "object", "5"}) or ["the"])


@lru_cache(1024)
def _embed(text: str) -> Tensor:
    return embed_texts([text])[0]
