"""Text lumps with their includes, and the words in them."""

import io
import re
import zipfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from logic.io.errors import UserError
from logic.io.limits import MAX_INCLUDE_DEPTH, MAX_MOD_TEXT_BYTES, check_size
from logic.wad.stack import Wad, WadStack, bundled_file, typed_name

STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = re.compile(rf"({STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_INCLUDE = re.compile(r'^[ \t]*+#?include\b[ \t]*+(?:"([^"\n]*)"|([^\s"=]+))', re.IGNORECASE | re.MULTILINE)
_WORD = re.compile(rf'{STRING}|;[^\n]*|\n|[{{}}=,]|[^\s{{}}=,;"]+|"', re.DOTALL)
_LARGEST = 1 << 24
_FILE_BYTES = 1 << 10  # that a file counts for at least, or a few empty ones could include each other for hours


@dataclass(frozen=True)
class Text:
    """A stretch of a lump between its includes. Comments are blanked, and lines keep their numbers."""

    where: str
    first_line: int
    text: str
    data: bytes  # the whole lump

    def error(self, line: int, cause: str) -> UserError:
        return UserError(f"{self.where}, line {line}: {cause}.")


def texts_named(wads: WadStack, name: str, only: Wad | None = None) -> list[Text]:
    """Every lump of that name, or those of one file, and what each includes, in the order in which they are read."""
    return _read_texts(
        [(f"{wad.path}: {name}", data) for wad, data in wads.named(name) if only in (None, wad)], wads.file
    )


def builtin_texts(name: str) -> list[Text]:
    """The same for one of ViZDoom's own files."""
    return _read_texts([(name, builtin_file(name) or b"")], builtin_file)


def builtin_file(name: str) -> bytes | None:
    return _builtin().read(name) if name in _builtin().NameToInfo else None


@cache
def _builtin() -> zipfile.ZipFile:
    """It is held in memory, because forked processes would share an open file's position."""
    return zipfile.ZipFile(io.BytesIO(bundled_file("vizdoom.pk3").read_bytes()))


def decoded(data: bytes) -> str:
    """Each byte is one letter, as in a lump's name."""
    return data.removeprefix(BOM_UTF8).decode("latin-1").replace("\0", " ").replace("\r\n", "\n")


def shown(text: str) -> str:
    """For the player: without ZDoom's colour codes, and with its escapes and any UTF-8 read."""
    plain = re.sub(r"(\\c|\x1c)(\[[^\]]*\]|.)?", "", text).replace("\\n", "\n").replace('\\"', '"')
    return plain.encode("latin-1").decode(errors="replace")


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)


def _read_texts(lumps: list[tuple[str, bytes]], find: Callable[[str], bytes | None]) -> list[Text]:
    size = 0

    def expand(root: str, where: str, data: bytes, including: tuple[bytes, ...]) -> Iterator[Text]:
        nonlocal size
        check_size(root, "bytes with its includes", size := size + max(len(data), _FILE_BYTES), MAX_MOD_TEXT_BYTES)
        text, start, line = without_comments(decoded(data)), 0, 1
        for match in _INCLUDE.finditer(text):
            yield (part := Text(where, line, text[start : match.start()], data))
            name, start, line = match[1] or match[2] or "", match.end(), line + part.text.count("\n")
            if (included := find(name)) is None:
                raise part.error(line, f"it includes {name!r:.80}, which does not exist")
            if included in (*including, data):
                raise part.error(line, f"it includes {name!r:.80}, and so includes itself for ever")
            if len(including) == MAX_INCLUDE_DEPTH:
                raise part.error(line, f"its includes are more than {MAX_INCLUDE_DEPTH} deep")
            yield from expand(root, f"{root}: {name}", included, (*including, data))
        yield Text(where, line, text[start:], data)

    return [text for where, data in lumps for text in expand(where, where, data, ())]


class Words:
    """Reads a `Text` a word at a time. As in Hexen's lumps, a semicolon begins a comment."""

    def __init__(self, text: Text) -> None:
        self._text, self._at, line = text, 0, text.first_line
        self._words: list[tuple[str, int]] = []
        for word in _WORD.findall(text.text):
            if word == '"':
                raise text.error(line, "a quotation mark is never closed")
            if word[0] not in ";\n":
                self._words.append((word, line))
            line += word.count("\n")

    def __bool__(self) -> bool:
        return self._at < len(self._words)

    @property
    def next(self) -> str:
        """The word to come in lower case, with any quotation marks."""
        return self._words[self._at][0].lower() if self else ""

    @property
    def line_goes_on(self) -> bool:
        return bool(self) and self.next not in "{}" and self._words[self._at][1] == self._words[self._at - 1][1]

    def accept(self, *words: str) -> bool:
        found = self.next in words
        self._at += found
        return found

    def take(self, what: str = "a value") -> str:
        if not self or self.next in ("{", "}", "=", ","):
            raise self.error(f"expected {what}")
        self._at += 1
        word = self._words[self._at - 1][0]
        return word[1:-1] if word.startswith('"') else word

    def key(self) -> str:
        return self.take("a keyword").lower()

    def name(self) -> str:
        return typed_name(self.take("a name"))

    def number(self) -> float:
        self.accept(",")
        if (number := as_number(self.next)) is None:
            raise self.error("expected a number")
        self._at += 1
        return number

    def listed(self) -> list[str]:
        """Values with commas between them."""
        values = [self.take()]
        while self.accept(","):
            values.append(self.take())
        return values

    def rest_of_line(self) -> list[str]:
        """The values after a keyword, whose number is not known."""
        if self.accept("="):
            return self.listed()
        values = []
        while self.line_goes_on:
            values += self.listed()
        return values

    def in_block(self) -> bool:
        """Whether there is more before the brace that closes a block, which it takes."""
        if not self:
            raise self.error("expected a closing brace")
        return not self.accept("}")

    def skip_block(self) -> None:
        depth = int(self.accept("{"))
        while depth:
            if not self.in_block():
                depth -= 1
            else:
                depth, self._at = depth + (self.next == "{"), self._at + 1

    def error(self, cause: str) -> UserError:
        word, line = self._words[min(self._at, len(self._words) - 1)]
        return self._text.error(line, f"{cause}, and found {repr(word[:40]) if self else 'the end'}")


def as_number(word: str) -> float | None:
    if re.fullmatch(r"[+-]?0x[0-9a-f]{1,6}", word, re.IGNORECASE):
        return int(word, 16)
    is_decimal = re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)", word[:40]) and len(word) < 40
    return float(word) if is_decimal and abs(float(word)) <= _LARGEST else None
