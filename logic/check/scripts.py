"""Scripts and triggers that the search does not follow, and that might open or shut a way to the exit."""

import re
from collections.abc import Collection

from logic.engines.native.paths import find
from logic.engines.native.populate import unsupported
from logic.engines.native.world import World
from logic.rules.kinds import Kind
from logic.world.decor import is_decor
from logic.world.edits import Edit

_MOVES_OR_UNLOCKS = re.compile(r"(player|actors\.\d+)\.(v?[xyz]|position|flies|keys\..+)|world\..+")
# Without code behind them, these open no way.
_HARMLESS = re.compile("sector special|thing type|mirrors|horizon|sky boxes|transfers|sidedef|lump|TEXTURES|ANIMDEFS")


def might_open(world: World) -> list[str]:
    features = [each for each in unsupported(world) if not _HARMLESS.match(each)]
    features += ["conveyors"] * bool(world.level.forces.conveyors) + ["wind"] * world.level.forces.blows
    return [*features, *_triggers(world, range(len(world.terrain.sectors)), counts_wins=True)]


def might_shut(world: World, sectors: Collection[int]) -> list[str]:
    """Names what might block a route through these sectors."""
    return _triggers(world, sectors, counts_wins=False)


def _triggers(world: World, sectors: Collection[int], counts_wins: bool) -> list[str]:
    return [
        f"trigger {trigger.name!r}" if trigger.name else f"triggers[{number}]"
        for number, trigger in enumerate(world.rules.triggers, 1)
        if trigger.map in ("", world.level.name.lower())
        and any((counts_wins and edit.end == "win") or _alters(world, edit, sectors) for edit in trigger.do)
    ]


def _alters(world: World, edit: Edit, sectors: Collection[int]) -> bool:
    if edit.set is not None and not edit.set.startswith("actors.event.") and not is_decor(edit):
        planes = [slot.plane for slot in find(world, edit.set, any_actor=True) if slot.plane]
        return bool(_MOVES_OR_UNLOCKS.fullmatch(edit.set)) or any(sector.index in sectors for sector, _ in planes)
    if isinstance(edit.remove, int):
        return edit.remove in world.things and _decides(world, world.things[edit.remove].kind)
    likes = {each.define: each.like for trigger in world.rules.triggers for each in trigger.do}
    name = edit.spawn or edit.remove
    kind = world.rules.actors.get(str(name)) or world.rules.actors.get(str(likes.get(name)))
    return name is not None and kind is not None and _decides(world, kind)


def _decides(world: World, kind: Kind) -> bool:
    """Whether one more or one less of that kind changes where the player can go."""
    is_fixture = kind.solid and not (kind.shootable or kind.pushable)
    return is_fixture or bool(kind.gives and kind.gives.key) or kind.name == world.rules.teleports.destination
