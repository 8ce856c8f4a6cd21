"""`Mod`: all that a stack's text lumps say, and a record of what in them nothing has read."""

import re
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

from logic.wad.mod.animations import read_animations
from logic.wad.mod.dehacked import read_patches
from logic.wad.mod.map_info import MapInfo, number_of, read_map_infos, read_universal
from logic.wad.mod.text import STRING, Text, builtin_texts, shown, texts_named
from logic.wad.mod.textures import read_textures
from logic.wad.stack import Wad, WadStack

_ENTRY = re.compile(rf"\[([^\]\n]*)\]|\b(\w++)\s*+=\s*+((?:{STRING}\s*+)+)")


class Mod:
    def __init__(self, wads: WadStack) -> None:
        self.unread: dict[str, set[str]] = {name: set() for name in ("TEXTURES", "ANIMDEFS", "MAPINFO")}  # keywords
        self.lumps_read: set[bytes] = set()

        def texts(name: str, only: Wad | None = None) -> list[Text]:
            found = texts_named(wads, name, only)
            self.lumps_read.update(text.data for text in found)
            return found

        self.textures = [
            [each for text in texts("TEXTURES", wad) for each in read_textures(text, self.unread["TEXTURES"])]
            for wad in wads.wads
        ]
        self.animations = read_animations(wads, texts("ANIMDEFS"), self.unread["ANIMDEFS"])
        self.decorate, self.patches, self._languages = texts("DECORATE"), read_patches(wads), texts("LANGUAGE")
        self._iwad_path, self._own_maps = f"{wads.iwad.path}: ", {name for wad in wads.wads[1:] for name in wad.maps}

        game = "doom1" if "E1M1" in wads.iwad.maps else "doom2"
        usual = read_map_infos(builtin_texts(f"mapinfo/{game}.txt"), set())
        self.usual_maps = {name: replace(info, unread=frozenset()) for name, info in usual.items()}
        self.described_maps: dict[str, MapInfo] = {}
        self.unknown_to_vizdoom: set[str] = set()  # the maps that only UMAPINFO describes
        for wad in wads.wads:
            # A mod that has several of these says the same in each, for different ports.
            newer, older, universal = (texts(name, wad) for name in ("ZMAPINFO", "MAPINFO", "UMAPINFO"))
            if newer or older:
                self.described_maps |= (found := read_map_infos(newer or older, self.unread["MAPINFO"]))
                self.unknown_to_vizdoom -= found.keys()
            elif universal:
                self.described_maps |= (found := read_universal(universal, self.usual_maps | self.described_maps))
                self.unknown_to_vizdoom |= found.keys()

    def info(self, name: str) -> MapInfo:
        """With its strings looked up. An add-on's map does not take the title of the one that it replaces."""
        info = self.described_maps.get(name) or self.usual_maps.get(name) or MapInfo(number=number_of(name))
        title, music = info.title, info.music
        if title.startswith("$"):
            title, is_own = self._strings.get(title[1:].upper(), ("", False))
            title = title if is_own or name not in self._own_maps else ""
            title = re.sub(r"(?i)^(level \d+|MAP\d+|E\dM\d+): *", "", title)
        if music.startswith("$"):
            music = "D_" + self._strings.get(music[1:].upper(), ("", False))[0]
        return replace(info, title=shown(title).strip(), music=music)

    @cached_property
    def _strings(self) -> dict[str, tuple[str, bool]]:
        """Each in English, and whether an add-on gave it."""
        usual = builtin_texts("language.enu")
        strings = {key: (value, False) for text in usual for key, value in _read_language(text)}
        for text in self._languages:
            strings |= {key: (value, self._is_own(text)) for key, value in _read_language(text)}
        keys = {value.lower(): key for key, (value, _) in strings.items()}
        for section in self.patches:
            for key, value in section.values.items():
                if section.kind == "strings" or (section.kind == "text" and (key := keys.get(key, ""))):
                    strings[key.upper()] = value, self._is_own(section.source)
                elif section.kind == "music":
                    strings[f"MUSIC_{key.upper()}"] = value, self._is_own(section.source)
        return strings

    def _is_own(self, text: Text) -> bool:
        return not text.where.startswith(self._iwad_path)


def _read_language(text: Text) -> list[tuple[str, str]]:
    found, is_english = [], False
    for languages, key, strings in _ENTRY.findall(text.text):
        if languages:
            is_english = bool({"en", "enu", "default"} & set(languages.lower().split()))
        elif is_english:
            found.append((key.upper(), "".join(each[1:-1] for each in re.findall(STRING, strings))))
    return found


_MODS: WeakKeyDictionary[WadStack, Mod] = WeakKeyDictionary()


def mod_of(wads: WadStack) -> Mod:
    if wads not in _MODS:
        _MODS[wads] = Mod(wads)
    return _MODS[wads]
