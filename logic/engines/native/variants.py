"""Changes to the rules that edits make in play: new kinds, and the player's speed."""

from collections.abc import Collection
from typing import Any

from logic.engines.native.world import World
from logic.io.errors import UserError, suggest
from logic.rules.kinds import Kind
from logic.rules.schema import PLAYER_KIND
from logic.world.edits import Edit, Variation
from logic.world.materials import check_colour

_MAX_VARIANTS = 200
_ATTACKS = ("melee", "ranged")


def check_variant(world: World, edit: Edit, promised: Collection[str] = ()) -> None:
    name, kinds = str(edit.define), world.rules.actors
    if edit.like not in {*kinds, *promised} or edit.like == PLAYER_KIND:
        raise UserError(f"{edit.like!r} is not an actor that can have variants.{suggest(str(edit.like), kinds)}")
    if name in kinds and world.variants.get(name) != edit:
        raise UserError(f"There is already a kind called {name}. Choose another name.")
    if name not in kinds and len(world.variants) >= _MAX_VARIANTS:
        raise UserError(f"A level has at most {_MAX_VARIANTS} variants.")
    if edit.changes and edit.changes.tint:
        check_colour(edit.changes.tint)


def define(world: World, edit: Edit) -> None:
    """Adds a variant of a kind. The rules are copied first, since games that use one file share them."""
    check_variant(world, edit)
    if (name := str(edit.define)) in world.variants:
        return
    like, changes = world.rules.actors[str(edit.like)], (edit.changes or Variation()).model_dump(exclude_none=True)
    if changes.pop("harmless", False):
        # An attack's frames stay, since others may lead to them, but they become a walk.
        walk = like.animations.get("chase") or like.animations["idle"]
        changes["animations"] = like.animations | {each: walk for each in _ATTACKS if each in like.animations}
    keys: dict[str, Any] = (
        {key: getattr(like, key) for key in Kind.model_fields} | changes | {"name": name, "number": None}
    )
    world.rules = world.rules.model_copy(update={"actors": world.rules.actors | {name: Kind.model_construct(**keys)}})
    world.variants[name] = edit


def set_player_speed(world: World, speed: float) -> None:
    world.rules = world.rules.model_copy(update={"player": world.rules.player.model_copy(update={"speed": speed})})
