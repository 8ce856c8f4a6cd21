"""Reads DECORATE, which is ViZDoom's own and then the add-ons'."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NoReturn

from logic.wad.mod.actors import HIDDEN, Definitions, Kind, Step
from logic.wad.mod.contents import mod_of
from logic.wad.mod.dehacked import Section
from logic.wad.mod.patching import apply_patches
from logic.wad.mod.text import STRING, Text, as_number, builtin_texts, decoded, without_comments
from logic.wad.stack import WadStack

_TOKEN = re.compile(rf"{STRING}|-{{4}}|::|[\w.#\[\]\\]++|\n|\S", re.DOTALL)
_CLOSERS = {"(": ")", "{": "}"}
_MACROS = {"monster": ("ismonster", "countkill", "shootable"), "projectile": ("missile",)}
_WITHOUT_VALUE = (*_MACROS, "skip_super", "clearflags", "defaultalpha")
_ENDINGS = ("loop", "wait", "stop", "fail")
_KEEPS_SPRITE = ("####", "----")
_MAX_STEPS, _LONGEST_TICS = 1_000_000, 32767
# They change how an actor looks in a way that the tracker does not follow. All that only change play, ViZDoom runs.
_UNDRAWN_FLAGS = ("floatbob", "stealth", "visibilitypulse", "floorclip", "wallsprite", "flatsprite")
_UNDRAWN_ACTIONS = re.compile(r"a_(fade(in|out|to)|set(scale|translucent|translation|renderstyle|blend)|zoomfactor)")


class _Tokens:
    def __init__(self, text: Text) -> None:
        self.text, self._at, line = text, 0, text.first_line
        self._tokens: list[tuple[str, int]] = []
        for token in _TOKEN.findall(text.text.lower()):
            if token != "\n":
                self._tokens.append((token, line))
            line += token.count("\n")
        self._tokens += [("", line)] * 2

    def peek(self, ahead: int = 0) -> str:
        return self._tokens[self._at + ahead][0]

    @property
    def line_goes_on(self) -> bool:
        return self.peek() not in ("", "}") and self._tokens[self._at][1] == self._tokens[self._at - 1][1]

    def accept(self, token: str) -> bool:
        self._at += (found := self.peek() == token)
        return found

    def take(self) -> str:
        """The next token. A sign is joined to what follows it, and all that is in brackets is one token."""
        if not (token := self.peek()) or token == '"':
            self.fail("a quotation mark is never closed" if token else "it ends in the middle of a definition")
        self._at += 1
        if token in ("+", "-") and self.peek() not in ("", "+", "-"):
            return token + self.take()
        parts, closers = [token], [_CLOSERS[token]] if token in _CLOSERS else []
        while closers:
            if not (part := self.peek()):
                self.fail(f"a {closers[-1]} is missing")
            self._at += 1
            parts.append(part)
            if part == closers[-1]:
                closers.pop()
            elif part in _CLOSERS:
                closers.append(_CLOSERS[part])
        return "".join(parts).strip('"')

    def fail(self, cause: str) -> NoReturn:
        raise self.text.error(self._tokens[self._at][1], cause)


class _Reader:
    def __init__(self) -> None:
        self.found, self._is_own = Definitions(), False
        self._unread_builtins = list(_builtins())

    def read_builtins(self) -> None:
        """Doom's own. Those of the other games are read only if something inherits from one."""
        for text in [each for each in self._unread_builtins if re.search("actors/(doom|shared)/", each.where)]:
            self._unread_builtins.remove(text)
            self.read(text)

    def read(self, text: Text, is_own: bool = False) -> None:
        tokens, was_own, self._is_own = _Tokens(text), self._is_own, is_own
        while tokens.peek():
            if (word := tokens.take()) == "actor":
                self._read_actor(tokens)
            elif word != ";":
                while not (word.startswith("{") or word == ";"):
                    word = tokens.take()
        self._is_own = was_own

    def kind(self, name: str) -> Kind:
        if name not in self.found.kinds:
            heading = re.compile(rf"(?im)^[ \t]*actor\s+{re.escape(name)}\b")
            if text := next((each for each in self._unread_builtins if heading.search(each.text)), None):
                self._unread_builtins.remove(text)
                self.read(text)
        return self.found.kinds.get(name) or Kind(name)

    def note(self, what: str, name: str) -> None:
        if self._is_own:
            self.found.unread.setdefault(what, []).append(name)

    def _read_actor(self, tokens: _Tokens) -> None:
        name, parent_name = tokens.take(), tokens.take() if tokens.accept(":") else "actor"
        parent = Kind(parent_name) if parent_name == "actor" else self.kind(parent_name)  # the root has only defaults
        while not tokens.accept("{"):
            tokens.take()
        inherited = dict(parent.properties), dict(parent.labels), parent.translation, parent.has_own_alpha
        kind = Kind(name, (*parent.ancestors, parent.name), *inherited)
        while not tokens.accept("}"):
            if (key := tokens.take()) == "states":
                while not tokens.accept("{"):
                    tokens.take()
                self._read_states(tokens, kind, parent)
            elif key in ("action", "var", "const", "enum", "native"):
                while not tokens.accept(";") and tokens.peek() != "}":
                    tokens.take()
            else:
                self._set(kind, key, [] if key[:1] in "+-" or key in _WITHOUT_VALUE else list(_values(tokens)))
        for each in kind.undrawn:
            self.note("DECORATE property", each)
        self.found.kinds[name] = kind

    def _set(self, kind: Kind, key: str, values: list[str]) -> None:
        properties, value = kind.properties, ",".join(values)
        kind.has_own_alpha |= self._is_own and key in ("alpha", "defaultalpha", "renderstyle")
        if key.startswith("-"):
            properties.pop(key[1:], None)
        elif key.startswith("+") or key in _MACROS:
            properties |= dict.fromkeys(_MACROS.get(key, [key[1:]]), "")
            if key[1:] in _UNDRAWN_FLAGS:
                self.note("DECORATE flag", key[1:])
        elif key in ("skip_super", "clearflags"):
            kind.properties = {name: held for name, held in properties.items() if held and key == "clearflags"}
        elif key == "scale":
            properties["xscale"] = properties["yscale"] = value
        elif key == "translation":
            kind.translation = tuple(values)
        elif key == "player.weaponslot" and values:
            properties[f"{key} {values[0]}"] = ",".join(values[1:])
        else:
            properties["alpha" if key == "defaultalpha" else key] = value or "default"

    def _read_states(self, tokens: _Tokens, kind: Kind, parent: Kind) -> None:
        steps, waiting = self.found.steps, list[str]()  # labels that have no step yet
        jumps: list[tuple[list[str], int, Kind, str, int]] = []
        loop_start = last = HIDDEN
        while not tokens.accept("}"):
            word = tokens.take()
            if tokens.accept(":"):
                waiting.append(word)
            elif word == "goto":
                owner, label = kind, tokens.take()
                if tokens.accept("::"):
                    owner, label = parent if label == "super" else self.kind(label), tokens.take()
                offset = int(as_number(tokens.take()) or 0) if tokens.peek() == "+" else 0
                jumps.append((waiting, last, owner, label, offset))
                waiting, last = [], HIDDEN
            elif word in _ENDINGS:
                if last != HIDDEN:
                    steps[last].next = {"loop": loop_start, "wait": last}.get(word, HIDDEN)
                kind.labels |= dict.fromkeys(waiting, HIDDEN)
                waiting, last = [], HIDDEN
            elif word != ";":
                for step in self._read_frames(tokens, word.upper(), steps[last].sprite):
                    steps.append(step)
                    if last != HIDDEN:
                        steps[last].next = len(steps) - 1
                    last = len(steps) - 1
                    if waiting:
                        kind.labels |= dict.fromkeys(waiting, last)
                        waiting, loop_start = [], last
        for labels, step_before, owner, label, offset in jumps:
            start = owner.labels.get(label) or owner.labels.get(label.split(".")[0], HIDDEN)
            target = min(start + offset, len(steps) - 1) if start != HIDDEN else HIDDEN
            kind.labels |= dict.fromkeys(labels, target)
            if step_before != HIDDEN:
                steps[step_before].next = target

    def _read_frames(self, tokens: _Tokens, sprite: str, before: str) -> list[Step]:
        """One line of states. A duration that is drawn at random is taken at its mean."""
        letters, duration = tokens.take().upper(), tokens.take()
        if duration == "random":
            ends = [as_number(each) or 0 for each in tokens.take().strip("()").split(",")]
            duration = str(sum(ends) // len(ends))
        if len(sprite) != 4 or (tics := as_number(duration)) is None:
            tokens.fail(f"{f'{sprite} {letters} {duration}'!r:.60} is not a sprite, its frames and their duration")
        if len(self.found.steps) + len(letters) > _MAX_STEPS:
            tokens.fail(f"it has more than {_MAX_STEPS:,} frames")
        words = []
        while tokens.line_goes_on or tokens.peek() in _CLOSERS:
            words.append(tokens.take())
        action = next((each for each in words if each.startswith("a_")), "")
        if _UNDRAWN_ACTIONS.fullmatch(action):
            self.note("DECORATE action", action)
        sprite = before[:4] if sprite in _KEEPS_SPRITE else sprite
        names = [sprite + letter.replace("#", before[4:]) if sprite not in ("", "TNT1") else "" for letter in letters]
        plain = [name.encode("latin-1", "replace").decode("latin-1") for name in names]
        return [Step(name, int(min(max(tics, -1), _LONGEST_TICS)), "bright" in words, action) for name in plain]


def _values(tokens: _Tokens) -> Iterator[str]:
    """Several properties can share a line, so a bare word is a value only where one must come."""
    if tokens.line_goes_on:
        yield tokens.take()
    while tokens.accept(",") or (tokens.line_goes_on and re.match(r'["(\d.]', tokens.peek())):
        yield tokens.take()


@cache
def _builtins() -> list[Text]:
    return builtin_texts("decorate.txt")


@lru_cache(4)  # every restart, load and rewind starts an engine
def _read(texts: tuple[Text, ...], patches: tuple[Section, ...], key_settings: tuple[bytes, ...]) -> Definitions:
    reader = _Reader()
    reader.read_builtins()
    for text in texts:
        reader.read(text, is_own=True)
    apply_patches(reader.found, reader.kind, patches)
    commands = without_comments("\n".join(map(decoded, key_settings))).lower().replace('"', "")
    for verb, slot, names in re.findall(r"(?m)^[ \t]*(setslot|addslot|addslotdefault)[ \t]+(\d)\b(.*)", commands):
        earlier = reader.found.key_slots.get(int(slot), []) if verb != "setslot" else []
        reader.found.key_slots[int(slot)] = earlier + names.split()
    return reader.found


def definitions_of(wads: WadStack) -> Definitions:
    mod = mod_of(wads)
    return _read(tuple(mod.decorate), tuple(mod.patches), tuple(data for _, data in wads.named("KEYCONF")))
