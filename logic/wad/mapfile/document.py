"""One map of a WAD as it was opened, and that WAD's bytes with changes made to the map."""

import copy
import itertools
import struct
from collections.abc import Sequence

from logic.wad.mapfile.binary import BinaryMap
from logic.wad.mapfile.changes import Changes
from logic.wad.mapfile.textures import Entries, Texture, with_textures
from logic.wad.mapfile.udmf import TextMap
from logic.wad.stack import WadStack, lump_name, pack_wad

_MAGIC = 4


class Document:
    """A map that is open for editing. Saving leaves all else in its WAD as it was."""

    def __init__(self, wads: WadStack, name: str | None) -> None:
        self.name, self.wad = wads.find_map(name)
        self.is_of_iwad = self.wad is wads.iwad
        self._wads, self._loaded, lumps = wads, wads.lumps, self.wad.maps[self.name]
        self._map = TextMap(lumps) if "TEXTMAP" in lumps else BinaryMap(lumps)
        self.format, self.things, self.line_value = self._map.format, self._map.things, self._map.line_value

    def wads_with(self, changes: Changes) -> WadStack:
        """The loaded files, in which this map reads as if these changes had been saved. Their checksums stay."""
        wad, wads = copy.copy(self.wad), copy.copy(self._wads)
        wad.maps = self.wad.maps | {self.name: self.wad.maps[self.name] | self._map.patched(changes)}
        wads.wads = [wad if each is self.wad else each for each in wads.wads]
        return wads

    def saved(self, changes: Changes, textures: Sequence[Texture] = ()) -> bytes:
        """The whole WAD. A map of the IWAD comes alone, as an add-on to it."""
        patched = self._map.patched(changes)
        if not (patched or textures or self.is_of_iwad or self.wad.is_packed):
            return self.wad.data
        entries, places = self._entries(), self._places()
        if self.wad.is_packed:  # where the file's name may have been the map's
            entries[places[0]] = self.name.encode("latin-1"), entries[places[0]][1]
        for place in places[1:]:
            name, data = entries[place]
            # Of two lumps with one name, the first is the one that is played.
            entries[place] = name, patched.pop(lump_name(name), data)
        if self.is_of_iwad:
            return _pack(with_textures([entries[place] for place in places], textures, self._loaded))
        return self.wad.data[:_MAGIC] + _pack(with_textures(entries, textures, self._loaded))[_MAGIC:]

    def only_textures(self, textures: Sequence[Texture]) -> bytes:
        """A WAD of art, for other maps to load."""
        return _pack(with_textures([], textures, self._loaded))

    def _entries(self) -> Entries:
        """`Wad.lumps` has tidied the names, so they are read again."""
        data = self.wad.data
        count, start = struct.unpack_from("<ii", data, _MAGIC)
        directory = struct.iter_unpack("<ii8s", data[start : start + 16 * count])
        return [(name, data[position : position + size]) for position, size, name in directory]

    def _places(self) -> range:
        """Of the map's marker and its lumps. Of two maps with one name, the last is the one that is played."""
        names, own = [name for name, _ in self.wad.lumps], self.wad.maps[self.name]
        pairs = enumerate(itertools.pairwise(names))
        start = max(place for place, pair in pairs if pair == (self.name, next(iter(own))))
        end = start + 1 + len(list(itertools.takewhile(own.__contains__, names[start + 1 :])))
        return range(start, end + (names[end : end + 1] == ["ENDMAP"]))


def _pack(entries: Entries) -> bytes:
    return pack_wad([(name.decode("latin-1"), data) for name, data in entries])
