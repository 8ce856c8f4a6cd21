"""Each kind of actor's frames, timings and flags, read from the DECORATE definitions that ViZDoom itself runs."""

import re
import zipfile
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from logic.wad.stack import WadStack, bundled_file
from logic.world.state import Style

HIDDEN = 0  # the step that draws nothing and never ends
FOREVER = -1
_ACTOR = re.compile(r"^\s*actor\s+(\w+)\s*(?::\s*(\w+))?[^{]*\{", re.IGNORECASE | re.MULTILINE)
_FRAMES = re.compile(r'"?(\w{4})"?\s+"?([A-Za-z\[\]\\]+)"?\s+(-?\d+)(.*)')
_GOTO = re.compile(r"goto\s+(?:(\w+)::)?([\w.]+)\s*(?:\+\s*(\d+))?")
_STYLES = {"add": Style.GLOWING, "translucent": Style.TRANSLUCENT, "optfuzzy": Style.FUZZY, "fuzzy": Style.FUZZY}


@dataclass
class Step:
    """One frame of an animation."""

    sprite: str
    tics: int
    bright: bool
    action: str
    next: int = HIDDEN


@dataclass
class Kind:
    """One DECORATE class, with what it inherits."""

    name: str
    ancestors: tuple[str, ...] = ()
    properties: dict[str, str] = field(default_factory=dict)  # flags too, with an empty value
    labels: dict[str, int] = field(default_factory=dict)  # where each animation starts

    @property
    def style(self) -> Style:
        style = _STYLES.get(self.properties.get("renderstyle", ""), Style.SOLID)
        return Style.SOLID if style == Style.TRANSLUCENT and "alpha" not in self.properties else style


class Definitions:
    """The DECORATE classes of a game's WADs, by name."""

    def __init__(self, decorate_lumps: tuple[bytes, ...]) -> None:
        self.steps = [Step("", FOREVER, False, "")]
        self.kinds: dict[str, Kind] = {}
        with zipfile.ZipFile(bundled_file("vizdoom.pk3")) as archive:
            included = re.findall(r'#include\s+"(actors/(?:doom|shared)/.*)"', archive.read("decorate.txt").decode())
            sources = [archive.read(name) for name in included]
        for source in (*sources, *decorate_lumps):
            parts = _ACTOR.split(re.sub(r"//[^\n]*|/\*.*?\*/", "", source.decode("latin-1"), flags=re.DOTALL))
            for name, parent, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
                self._define(name.lower(), (parent or "").lower(), body)
        self.sprites = np.array([step.sprite for step in self.steps], "S8")
        self.tics = np.array([step.tics for step in self.steps], np.int32)
        self.next = np.array([step.next for step in self.steps], np.int32)
        self.bright = np.array([step.bright for step in self.steps])

    def kind(self, name: str) -> Kind:
        return self.kinds.get(name) or Kind(name)

    def sequence(self, start: int) -> list[int]:
        """The steps that follow from `start`, itself included, each once."""
        found: list[int] = []
        while start != HIDDEN and start not in found:
            found.append(start)
            start = self.steps[start].next
        return found

    def visible_steps(self, kind: Kind, labels: tuple[str, ...]) -> list[int]:
        steps = (step for label in labels for step in self.sequence(kind.labels.get(label, HIDDEN)))
        return [step for step in dict.fromkeys(steps) if self.steps[step].sprite and self.steps[step].tics]

    def _define(self, name: str, parent_name: str, body: str) -> None:
        parent = self.kind(parent_name)
        kind = Kind(name, (*parent.ancestors, parent_name), dict(parent.properties), dict(parent.labels))
        head, *rest = re.split(r"\bstates\s*\{([^}]*)\}", body, maxsplit=1, flags=re.IGNORECASE)
        if re.search(r"\bskip_super\b", head, re.IGNORECASE):
            kind.properties.clear()
        for key, value in re.findall(r"^\s*\+?([\w.]+)[ \t]*(.*)", head.lower(), re.MULTILINE):
            kind.properties[key] = value.strip().strip('"')
        if rest:
            self._read_animations(kind, parent, rest[0])
        self.kinds[name] = kind

    def _read_animations(self, kind: Kind, parent: Kind, text: str) -> None:
        waiting: list[str] = []  # labels that have no step yet
        jumps: list[tuple[list[str], int, re.Match[str]]] = []
        loop_start = last = HIDDEN
        for line in re.sub(r"(?m)^\s*([\w.]+):(?!:)", r"\1:\n", text).splitlines():
            word = line.strip().lower()
            if word.endswith(":"):
                waiting.append(word[:-1])
            elif jump := _GOTO.match(word):
                jumps.append((waiting, last, jump))
                waiting, last = [], HIDDEN
            elif word in ("loop", "wait", "stop", "fail"):
                if last != HIDDEN:
                    self.steps[last].next = {"loop": loop_start, "wait": last}.get(word, HIDDEN)
                kind.labels |= dict.fromkeys(waiting, HIDDEN)
                waiting, last = [], HIDDEN
            elif frames := _FRAMES.match(line.strip().upper()):
                action = re.search(r"A_\w+", frames[4])
                for letter in frames[2]:
                    sprite = "" if frames[1] == "TNT1" else frames[1] + letter
                    self.steps.append(
                        Step(sprite, int(frames[3]), "BRIGHT" in frames[4], action[0].lower() if action else "")
                    )
                    if last != HIDDEN:
                        self.steps[last].next = len(self.steps) - 1
                    last = len(self.steps) - 1
                    if waiting:
                        kind.labels |= dict.fromkeys(waiting, last)
                        waiting, loop_start = [], last
        for labels, step, jump in jumps:
            start = (parent if jump[1] else kind).labels.get(jump[2], HIDDEN)
            target = min(start + int(jump[3] or 0), len(self.steps) - 1) if start != HIDDEN else HIDDEN
            kind.labels |= dict.fromkeys(labels, target)
            if step != HIDDEN:
                self.steps[step].next = target


_parse = lru_cache(4)(Definitions)  # every restart, load and rewind starts an engine


def definitions_of(wads: WadStack) -> Definitions:
    return _parse(tuple(data for wad in wads.wads for name, data in wad.lumps if name == "DECORATE"))
