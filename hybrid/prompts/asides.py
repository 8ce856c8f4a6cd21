"""What people say around a request: how they feel, and why they want it."""

import re
from collections.abc import Iterable

from logic.language.names import find_kinds

_REASON = re.compile(r" (?:so that|so (?=i |we |they |it |the |nothing |nobody |no 1 )|because|cause|cuz|since)\b[^,]*")
_REMARK = re.compile(
    r"(?:im|i am|i feel|i hate|i love|i miss|ive|i have|i keep|i (?:dont|cant|cannot|do not)|cant|cannot|its|it is|"
    r"i just want to (?:explore|walk|look|relax|see)|theyre|"
    r"this|thats|these|those|my \w+ (?:is|are|hurts?)|there(?:s| is| are) (?:too|no)|too|way too|so|the \w+ the|"
    r"(?:the )?\w+ (?:is|are)|who)\b"
)
_PRONOUN = re.compile(r"\b(?:them|em|it|him|those|1)\b(?! \w+s\b)")


def without_asides(text: str, kinds: Iterable[str]) -> str:
    """Of a tidied text. "Them" and "it" become the thing that a remark named."""
    pieces, subject = [], ""
    for piece in _REASON.sub("", text).split(" , "):
        if not _REMARK.match(piece := piece.strip()):
            pieces.append(_PRONOUN.sub(subject, piece, 1) if subject else piece)
        elif named := find_kinds(piece, kinds):
            subject = f"the {named[-1][1][0]}"
    return " , ".join(pieces)
