"""The order in which maps are played."""

import re

from logic.wad.mod.contents import mod_of
from logic.wad.mod.map_info import THE_END
from logic.wad.stack import WadStack


def map_after(wads: WadStack, name: str, secret: bool = False) -> str | None:
    """Where a map's exit leads, or None if it ends the game. Unless a mod says so, play stays among its own maps."""
    mod, (name, _) = mod_of(wads), wads.find_map(name)
    order = _natural_order(wads, name)
    for maps, allowed in ((mod.described_maps, wads.map_names), (mod.usual_maps, order)):
        info = maps.get(name)
        for wanted in (info.secret_next * secret, info.next) if info else ():
            if wanted == THE_END or wanted in allowed:
                return None if wanted == THE_END else wanted
    secrets = _secret_maps(wads)
    return next((each for each in order[order.index(name) + 1 :] if each not in secrets), None)


def map_numbered(wads: WadStack, number: int) -> str | None:
    return next((name for name in wads.map_names if mod_of(wads).info(name).number == number), None)


def start_after_the_end(wads: WadStack, name: str) -> str:
    """The first map of the next episode, or else of the game."""
    order, secrets = _natural_order(wads, name), _secret_maps(wads)
    reached = {map_after(wads, each) for each in order}
    starts = [each for each in order if each not in secrets and each not in reached] or order
    return next((each for each in starts if order.index(each) > order.index(name)), starts[0])


def _natural_order(wads: WadStack, name: str) -> list[str]:
    """The add-ons' maps if this is one of them, and otherwise the IWAD's. HALL2 comes before HALL10."""
    holders = [wads.iwad] if wads.find_map(name)[1] is wads.iwad else wads.wads[1:]
    maps = {each for wad in holders for each in wad.maps}
    return sorted(maps, key=lambda each: (re.sub("[0-9]+", lambda digits: digits[0].zfill(8), each), each))


def _secret_maps(wads: WadStack) -> set[str]:
    infos = (mod_of(wads).usual_maps | mod_of(wads).described_maps).values()
    return {each.secret_next for each in infos} - {each.next for each in infos}
