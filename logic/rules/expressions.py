"""Conditions and sums over the state's paths, such as `kills >= 3 and player.health < 50`."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from logic.io.errors import UserError

_MAX_LENGTH = 400  # characters, which also bounds how deep an expression can nest
_GRAMMAR = r"""
?start: either
?either: both | either "or" both -> either
?both: negation | both "and" negation -> both
?negation: comparison | "not" negation -> negate
?comparison: sum (COMPARE sum)*
?sum: product | sum (PLUS | MINUS) product -> apply
?product: atom | product TIMES atom -> apply
?atom: NUMBER | PATH | "true" -> true | "false" -> false | MINUS atom -> minus | "(" either ")"
     | "random" -> chance | "random" "(" either "," either ")" -> between
COMPARE: "<=" | ">=" | "==" | "!=" | "<" | ">"
PLUS: "+"
MINUS: "-"
TIMES: "*" | "/" | "%"
NUMBER: /[0-9]+(\.[0-9]*)?|\.[0-9]+/
PATH: /[a-z_]\w*(\.\w+)*/
%ignore /\s+/
"""
_OPERATORS: dict[str, Callable[[float, float], float]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne},
}

Read = Callable[[str], float]  # the value at a path


@dataclass(frozen=True)
class Expression:
    """A parsed expression, and the paths that it reads."""

    text: str
    paths: tuple[str, ...]
    _compiled: Callable[[Read], float]

    def value(self, read: Read) -> float:
        try:
            return self._compiled(read)
        except ZeroDivisionError:
            raise UserError(f"{self.text!r} divides by zero.") from None


@lru_cache(4096)
def read_expression(text: str) -> Expression:
    if len(text) > _MAX_LENGTH:
        raise UserError(f"{text[:40]!r}… is longer than {_MAX_LENGTH} characters.")
    try:
        tree = _parser().parse(text.lower())
    except UnexpectedInput as error:
        at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        place = "it ends too soon" if at_end else f"it goes wrong at {text[error.pos_in_stream :][:20]!r}"
        raise UserError(f'{text!r} is not an expression such as "kills >= 3 and secrets == 0": {place}.') from None
    paths: list[str] = []
    compiled = _compile(tree, paths)
    return Expression(text, tuple(paths), compiled)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _whole_number_between(one: float, other: float, chance: float) -> float:
    least, most = sorted((one // 1, other // 1))
    return least + (most - least + 1) * chance // 1


def _compile(node: Tree[Token] | Token, paths: list[str]) -> Callable[[Read], Any]:
    if isinstance(node, Token):
        if node.type == "NUMBER":
            number = float(node)
            return lambda read: number
        paths.append(path := str(node))
        return lambda read: read(path)
    signs = [_OPERATORS[child] for child in node.children if isinstance(child, Token) and child in _OPERATORS]
    parts = []
    for child in node.children:
        if not (isinstance(child, Token) and child in _OPERATORS):
            parts.append(_compile(child, paths))
    match node.data:
        case "true" | "false":
            return lambda read: node.data == "true"
        case "either":
            return lambda read: bool(parts[0](read) or parts[1](read))
        case "both":
            return lambda read: bool(parts[0](read) and parts[1](read))
        case "negate":
            return lambda read: not parts[0](read)
        case "chance":
            paths.append("random")
            return lambda read: read("random")
        case "between":
            paths.append("random")
            return lambda read: _whole_number_between(parts[0](read), parts[1](read), read("random"))
        case "minus":
            return lambda read: -parts[0](read)
        case "apply":
            return lambda read: signs[0](parts[0](read), parts[1](read))
    return lambda read: all(sign(parts[at](read), parts[at + 1](read)) for at, sign in enumerate(signs))
