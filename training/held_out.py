"""The maps that never give a training frame."""

from logic.wad.stack import Wad, bundled_file

HELD_OUT_MAPS = ("MAP02", "MAP09", "MAP15", "MAP22", "MAP28")


def held_out_geometry() -> set[bytes]:
    """The vertices of every held-out map, which identify it under any map or file name."""
    freedoom1, freedoom2 = Wad(bundled_file("freedoom1.wad")), Wad(bundled_file("freedoom2.wad"))
    return {
        lumps["VERTEXES"] for lumps in (*freedoom1.maps.values(), *(freedoom2.maps[name] for name in HELD_OUT_MAPS))
    }


def trainable_maps(wad: Wad) -> list[str]:
    held_out = held_out_geometry()
    return [name for name, lumps in wad.maps.items() if lumps.get("VERTEXES") not in held_out]
