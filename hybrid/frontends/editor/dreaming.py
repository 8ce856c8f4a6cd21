"""Surfaces that have no texture: their dreams are rerolled, pinned, and made into textures for a WAD."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from hybrid.frontends.editor.draft import FLAT_FIELDS, Draft, MaterialName, namespace_of
from hybrid.game.game import Game
from logic.io.errors import UserError
from logic.io.limits import MAX_SEED
from logic.wad.art import Art
from logic.wad.mapfile.changes import SIDE_FIELDS, Address, Changes
from logic.wad.mapfile.textures import Texture, is_lump_name
from logic.wad.pictures import Namespace
from logic.wad.surfaces import SKY_FLAT

NO_TEXTURE = "-"


def dream_at(art: Art, draft: Draft, address: Address) -> MaterialName | None:
    """The stand-in that is dreamed there. None where a WAD has the texture, and where nothing is drawn."""
    name, namespace, lines = draft.value(address), namespace_of(address), draft.level.lines
    if name == SKY_FLAT or _is_defined(art, name):
        return None
    if namespace == "wall" and name in (NO_TEXTURE, ""):
        is_solid = address.field == "middle" and (lines["back"][lines["front"] == address.number] < 0).any()
        return art.names[art.stand_in(namespace, NO_TEXTURE)] if is_solid else None
    return art.names[art.stand_in(namespace, name)]


def seed_of(game: Game, draft: Draft, dream: MaterialName) -> int:
    return draft.seeds.get(dream, game.dream or 0)


def rerolled(game: Game, draft: Draft, dream: MaterialName) -> Draft:
    if dream in draft.pinned:
        raise UserError("This dream is pinned. Unpin it to reroll it.")
    return replace(draft, seeds={**draft.seeds, dream: (seed_of(game, draft, dream) + 1) % (MAX_SEED + 1)})


def with_pin(draft: Draft, dream: MaterialName, is_pinned: bool) -> Draft:
    return replace(draft, pinned=draft.pinned | {dream} if is_pinned else draft.pinned - {dream})


def new_dream(art: Art, draft: Draft, namespace: Namespace) -> str:
    """A name that no WAD has, and whose dream no other surface shares for as long as there are enough to go round."""
    taken = {dream for _, dream in _dreamed(art, draft)}
    names = list(itertools.islice(_unused_names(art, draft), 1000))
    return next((name for name in names if art.names[art.stand_in(namespace, name)] not in taken), names[0])


def pinned_textures(game: Game, draft: Draft) -> tuple[Changes, list[Texture]]:
    """A texture for each pinned name, and the draft's changes with a name for those that had none that a WAD allows."""
    art, values = game.stream.art, dict(draft.changes.values)
    textures: dict[MaterialName, Texture] = {}
    for address, dream in _dreamed(art, draft) if draft.pinned else ():
        if dream not in draft.pinned:
            continue
        namespace, name, material = dream[0], draft.value(address), art.ids[dream]
        if (key := (namespace, name)) not in textures:
            # A wall and a flat may borrow each other's pictures, so they cannot share a name.
            given = {texture.name for texture in textures.values()}
            if not is_lump_name(name) or name in given:
                # The dream is made from the name when the WAD is opened again, so the new one must lead to the same.
                unused = (each for each in _unused_names(art, draft) if each not in given)
                name = next(each for each in unused if art.stand_in(namespace, each) == material)
            seed = seed_of(game, draft, dream)
            textures[key] = Texture(namespace, name, game.stream.dreamed_tile(seed, material), seed)
        if textures[key].name != key[1]:
            values[address] = textures[key].name
    return replace(draft.changes, values=values), list(textures.values())


def _is_defined(art: Art, name: str) -> bool:
    return ("wall", name) in art.ids or ("flat", name) in art.ids


def _surfaces(draft: Draft) -> Iterator[Address]:
    yield from (Address("sides", side, part) for side in range(len(draft.level.walls)) for part in SIDE_FIELDS)
    yield from (Address("sectors", sector, flat) for sector in range(len(draft.level.flats)) for flat in FLAT_FIELDS)


def _dreamed(art: Art, draft: Draft) -> Iterator[tuple[Address, MaterialName]]:
    return ((address, dream) for address in _surfaces(draft) if (dream := dream_at(art, draft, address)))


def _unused_names(art: Art, draft: Draft) -> Iterator[str]:
    used = {draft.value(address) for address in _surfaces(draft)}
    names = (f"DRM{number:05}" for number in itertools.count(1))
    return (name for name in names if name not in used and not _is_defined(art, name))
