"""What the pickers offer."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from hybrid.frontends.editor.dialogs import Choice
from hybrid.frontends.editor.dreaming import NO_TEXTURE, new_dream
from hybrid.frontends.editor.previews import material_of_type, preview
from hybrid.frontends.editor.selection import type_names
from hybrid.frontends.editor.workspace import Workspace
from logic.wad.pictures import Namespace
from logic.wad.surfaces import SKY_FLAT


def materials(workspace: Workspace, namespace: Namespace, take: Callable[[str], object]) -> list[Choice]:
    """The materials to choose from. Those that the map uses come first."""
    art, draft = workspace.art, workspace.draft
    used = {name for names in (draft.level.walls if namespace == "wall" else draft.level.flats) for name in names}
    table = "sides" if namespace == "wall" else "sectors"
    used |= {name for address, name in draft.changes.values.items() if address.table == table and isinstance(name, str)}
    defined = {name for space, name in art.names if space == namespace and name == name.upper()}
    names = sorted((used | defined) - {NO_TEXTURE, "", SKY_FLAT}, key=lambda name: (name not in used, name))
    empty = (NO_TEXTURE, "no texture") if namespace == "wall" else (SKY_FLAT, "the sky")
    return [
        Choice("new dream", lambda _: None, lambda: take(new_dream(art, workspace.draft, namespace)), "?"),
        Choice(empty[0], lambda _: None, partial(take, empty[0]), empty[1]),
        *(
            Choice(name, partial(preview, workspace, art.surface(namespace, name)), partial(take, name))
            for name in names
        ),
    ]


def described(options: Mapping[Any, str], take: Callable[[Any], object]) -> list[Choice]:
    """Values that have a few words in place of a picture."""
    return [Choice(str(value), None, partial(take, value), words) for value, words in options.items()]


def thing_types(workspace: Workspace, take: Callable[[int], object]) -> list[Choice]:
    """The things to choose from: monsters, then items, then the rest."""
    kinds = {kind.number: kind for kind in workspace.world.rules.actors.values()}

    def order(entry: tuple[int, str]) -> tuple[bool, bool, str]:
        kind = kinds.get(entry[0])
        return not (kind and kind.monster), not (kind and kind.gives), entry[1]

    return [
        Choice(
            name, partial(preview, workspace, material_of_type(workspace, number)), partial(take, number), "no picture"
        )
        for number, name in sorted(type_names(workspace).items(), key=order)
    ]
