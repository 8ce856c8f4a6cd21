"""What can be heard, worked out from how one state differs from the last. ViZDoom's own audio is never used."""

import io
import math
import re
import struct
import wave
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from logic.rules.loader import RulesFile, load_rules
from logic.rules.schema import Rules
from logic.wad.mod.actors import Kind
from logic.wad.mod.decorate import definitions_of
from logic.wad.mod.text import builtin_file
from logic.wad.stack import WadStack
from logic.world.state import WorldState

_FULL_WITHIN, _SILENT_BEYOND = 160.0, 1200.0  # map units
_MAX_PAN = 0.75  # the far ear still hears something
_DOOM_HEADER, _DOOM_FORMAT = struct.Struct("<HHI"), 3  # format, rate, samples
_SHOTS = {
    "pistol": "DSPISTOL",
    "chaingun": "DSPISTOL",
    "shotgun": "DSSHOTGN",
    "supershotgun": "DSDSHTGN",
}  # the other guns are heard through what they launch
_SWINGS = {"PUNGC": "DSPUNCH", "SAWGA": "DSSAWFUL"}
_FOGS = {"teleportfog": "DSTELEPT", "itemfog": "DSITMBK"}


@dataclass(frozen=True)
class Sound:
    """A sound lump to play, and its volume in each ear."""

    lump: str
    left: float = 1.0  # volumes, 0..1
    right: float = 1.0


class Listener:
    """Compares each state with the one before to find the sounds that begin."""

    def __init__(self, wads: WadStack) -> None:
        self._definitions, self._lumps = definitions_of(wads), _read_sound_names(wads)
        definitions = self._definitions
        self._by_sprite = {
            bytes(definitions.sprites[step][:4]): kind
            for kind in reversed(definitions.kinds.values())
            if "seesound" in kind.properties
            for step in definitions.visible_steps(kind, ("spawn",))
        }
        self._before: WorldState | None = None
        self._awake: set[int] = set()
        self._moving = np.zeros(0)

    def hear(self, state: WorldState, rules: Rules | None = None) -> list[Sound]:
        """The sounds that begin this tic. A state that does not follow the last one begins none but a rule's."""
        self._rules = rules or load_rules(RulesFile())
        played = [Sound(str(event.text).upper()) for event in state.events if event.type == "play"]
        before, self._before = self._before, state
        if before is state:
            return []
        if before is None or before.level is not state.level or state.tic != before.tic + 1:
            self._awake, self._moving = set(), np.zeros((2, len(state.sectors)))
            return [] if state.tic else played
        own = [Sound(lump) for lump in self._from_player(before, state)]
        placed = (*self._from_actors(before, state), *self._from_sectors(before, state))
        heard = (place_sound(lump, x, y, state) for lump, x, y in placed if lump)
        return played + own + [sound for sound in heard if sound.left or sound.right]

    def _from_player(self, before: WorldState, state: WorldState) -> Iterator[str]:
        was, player = before.player, state.player
        ammo, weapon = player.ammo_of(player.weapon_kind), self._rules.weapons.get(player.weapon_kind)
        has_fired = player.ammo.get(ammo, 0) < was.ammo.get(ammo, 0) or any(
            each.type == "fire" for each in state.events
        )
        if weapon and has_fired and (shot := weapon.sound.upper() or _SHOTS.get(weapon.resembles)):
            yield shot
        taken = (self._rules.actors.get(str(event.kind)) for event in state.events if event.type == "pickup")
        chimes = [kind.sounds["pickup"].upper() for kind in taken if kind and kind.sounds.get("pickup")]
        if player.pose.sprite != was.pose.sprite and player.pose.sprite in _SWINGS:
            yield _SWINGS[player.pose.sprite]
        if player.health < was.health:
            yield "DSPLPAIN" if player.health else "DSPLDETH"
        if chimes:
            yield from chimes
        elif len(player.weapons) > len(was.weapons):
            yield "DSWPNUP"
        elif player.bonus > was.bonus:
            yield "DSGETPOW" if set(player.powers) - set(was.powers) else "DSITEMUP"
        pressed = (state.level.lines["front"][line] for line in set(state.switches) ^ set(before.switches))
        if any(name.startswith("SW") for side in pressed for name in state.level.walls[side]):
            yield "DSSWTCHN"

    def _from_actors(self, before: WorldState, state: WorldState) -> Iterator[tuple[str, float, float]]:
        old, new = (self._as_usual(each.actors.columns) for each in (before, state))
        _, old_rows, new_rows = np.intersect1d(old["id"], new["id"], assume_unique=True, return_indices=True)
        for actor in new[~np.isin(new["id"], old["id"])]:
            kind = self._kind(actor)
            launched = self._named(kind, "seesound", actor) if "projectile" in kind.properties else ""
            yield _FOGS.get(kind.name, launched), actor["x"], actor["y"]
        changed = np.zeros(len(new_rows), bool)
        for column in ("sprite", "alive"):
            changed |= old[column][old_rows] != new[column][new_rows]
        for was, actor in zip(old.take(old_rows[changed]), new.take(new_rows[changed]), strict=True):
            yield self._named(self._kind(actor), self._cue(was, actor), actor), actor["x"], actor["y"]

    def _as_usual(self, actors: NDArray[np.void]) -> NDArray[np.void]:
        """Cues are read from frames, so a kind with a sprite of its own is given that of the one it resembles."""
        for name, kind in self._rules.actors.items():
            if (
                name != kind.resembles
                and (usual := self._rules.actors.get(kind.resembles))
                and kind.sprite != usual.sprite
            ):
                actors, rows = actors.copy(), actors["kind"] == name.encode()
                if rows.any():
                    actors["sprite"][rows] = np.strings.replace(
                        actors["sprite"][rows], kind.sprite.upper().encode(), usual.sprite.upper().encode(), 1
                    )
        return actors

    def _cue(self, was: np.void, actor: np.void) -> str:
        """Which of its kind's sounds an actor makes as its frame changes."""
        kind = self._kind(actor)
        if actor["monster"] and was["alive"] and not actor["alive"]:
            return "deathsound"
        if not actor["monster"]:
            return "deathsound" if self._begins(kind, "death", was, actor) else ""
        if not actor["alive"]:
            return ""
        if actor["id"] not in self._awake and (actor["x"], actor["y"]) != (was["x"], was["y"]):
            self._awake.add(actor["id"])
            return "seesound"
        if actor["bright"] and not was["bright"]:
            return "attacksound"
        steps = self._definitions.visible_steps(kind, ("missile",))
        shots = {
            self._definitions.steps[step].sprite for step in steps if "attack" in self._definitions.steps[step].action
        }
        if actor["sprite"].decode("latin-1") in shots:
            return "attacksound"
        return "painsound" if self._begins(kind, "pain", was, actor) else ""

    def _begins(self, kind: Kind, label: str, was: np.void, actor: np.void) -> bool:
        sprites = self._definitions.sprites
        own = {sprites[step] for step in self._definitions.visible_steps(kind, (label,))}
        own -= {sprites[step] for step in self._definitions.visible_steps(kind, ("spawn", "see"))}
        return actor["sprite"] in own and was["sprite"] not in own

    def _from_sectors(self, before: WorldState, state: WorldState) -> Iterator[tuple[str, float, float]]:
        old, new, lines = before.sectors.columns, state.sectors.columns, state.level.lines
        was, self._moving = self._moving, np.sign([new[part] - old[part] for part in ("floor", "ceiling")])
        for is_ceiling, sector in np.argwhere(was != self._moving):
            way = self._moving[is_ceiling, sector]
            lump = {1: "DSDOROPN", -1: "DSDORCLS"}.get(way, "") if is_ceiling else "DSPSTART" if way else "DSPSTOP"
            edges = lines[(lines["front_sector"] == sector) | (lines["back_sector"] == sector)]
            if len(edges):
                yield lump, (edges["x1"] + edges["x2"]).mean() / 2, (edges["y1"] + edges["y2"]).mean() / 2

    def _kind(self, actor: np.void) -> Kind:
        """A designer's new kind sounds like the one whose sprite it wears."""
        name = actor["kind"].decode("latin-1")
        return self._definitions.kinds.get(name) or self._by_sprite.get(actor["sprite"][:4]) or Kind(name)

    def _named(self, kind: Kind, cue: str, actor: np.void) -> str:
        """Where a sound has variants, each actor keeps to one."""
        own = self._rules.actors.get(actor["kind"].decode("latin-1"))
        if own and (lump := own.sounds.get(cue.removesuffix("sound"))):
            return lump.upper()
        lumps = self._lumps.get(kind.properties.get(cue, ""), [""])
        return lumps[actor["id"] % len(lumps)]


def is_sound(lump: bytes) -> bool:
    return lump.startswith((b"RIFF", b"OggS", b"fLaC", b"ID3", b"\xff\xfb")) or read_samples(lump) is not None


def read_samples(lump: bytes) -> tuple[int, bytes] | None:
    """The rate and the unsigned bytes of a sound in Doom's own format. None for any other lump."""
    kind, rate, _ = _DOOM_HEADER.unpack_from(lump) if len(lump) > _DOOM_HEADER.size else (0, 0, 0)
    return (rate, lump[_DOOM_HEADER.size :]) if kind == _DOOM_FORMAT and rate else None


def place_sound(lump: str, x: float, y: float, state: WorldState) -> Sound:
    player = state.player
    distance = math.hypot(x - player.x, y - player.y)
    volume = min(max((_SILENT_BEYOND - distance) / (_SILENT_BEYOND - _FULL_WITHIN), 0.0), 1.0)
    leftward = math.sin(math.atan2(y - player.y, x - player.x) - math.radians(player.angle)) if distance else 0.0
    pan = _MAX_PAN * leftward
    return Sound(lump, volume * min(1 + pan, 1), volume * min(1 - pan, 1))


def _read_sound_names(wads: WadStack) -> dict[str, list[str]]:
    """The lumps behind names such as imp/sight."""
    tables = [builtin_file("filter/game-doomchex/sndinfo.txt") or b"", *(data for _, data in wads.named("SNDINFO"))]
    table = b"\n".join(tables)
    text = re.sub(r"//.*", "", table.decode("latin-1").lower())
    lumps = {name: [lump.upper()] for name, lump in re.findall(r"^([\w/]+)[ \t]+(\w+)", text, re.MULTILINE)}
    for name, variants in re.findall(r"^\$(?:random|alias)\s+(\S+)\s+(\{[^}]*|\S+)", text, re.MULTILINE):
        lumps[name] = [lump for variant in variants.strip("{").split() for lump in lumps.get(variant, [])] or [""]
    return lumps


def as_wav(samples: bytes, rate: int, width: int) -> bytes:
    """A file of one channel, whose samples are `width` bytes each."""
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, width, rate, 0, "NONE", ""))
        writer.writeframes(samples)
    return file.getvalue()
