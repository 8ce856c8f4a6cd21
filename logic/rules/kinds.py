"""What a rules file may say of an actor, an item's gift, or a weapon. docs/reference/rules.md explains each key."""

from functools import cached_property
from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field, model_validator

from logic.io.strict import Name, StrictModel
from logic.rules import figures as f
from logic.rules.animations import ANGLES, NAMES, ActionSpecs, Frame, read_animations
from logic.rules.dice import Roll
from logic.world.materials import colour_named
from logic.world.state import Style

ACTOR_ACTIONS: ActionSpecs = {
    **dict.fromkeys(("look", "chase", "face", "fall", "explode", "boss", "exit", "hatch"), (0, ())),
    "shoot": (0, ("damage",)),
    "bite": (0, ("melee_damage",)),
    "strike": (0, ("melee_damage", "missile")),
    "launch": (ANGLES, ("missile",)),
    "persist": (1, ()),
    "charge": (1, ("damage",)),
    "breed": (ANGLES, ("brood",)),
    "ignite": (0, ("missile",)),
    "follow": (1, ()),
    "burn": (1, ("damage",)),
    "seek": (4, ()),
    "spray": (0, ("ray_damage",)),
    "spit": (0, ("missile", "marks")),
    "scatter": (2, ("missile",)),
}
WEAPON_ACTIONS: ActionSpecs = {
    **dict.fromkeys(("ready", "refire", "reload"), (0, ())),
    **dict.fromkeys(("fire", "show"), (NAMES, ())),
    "glow": (1, ()),
}
KIND_KEYS = ("missile", "drops", "brood", "trail", "marks")  # those that name another kind


def check_tint(given: str) -> str:
    if given and not colour_named(given):
        raise ValueError(f"is {given!r:.40}, but it should be a colour's name, or #rrggbb.")
    return given


class Animated(StrictModel):
    """What actors and weapons share: a sprite, and animations whose frames run actions."""

    actions: ClassVar[ActionSpecs]
    needed: ClassVar[tuple[str, ...]]

    name: str
    resembles: str = ""  # the default one that it is or descends from, whose sounds it makes
    sprite: f.Sprite = ""
    animations: dict[str, Annotated[str, Field(max_length=2000)]] = {}

    @cached_property
    def frames(self) -> dict[str, list[Frame]]:
        return read_animations(self.animations, self.sprite, self.actions)

    @property
    def frame_actions(self) -> set[str]:
        """The names of all the actions that its frames run."""
        return {frame.action for frames in self.frames.values() for frame in frames}

    @model_validator(mode="after")
    def _check_animations(self) -> Self:
        if missing := [name for name in self.needed if name not in self.frames]:
            raise ValueError(f"needs animations.{missing[0]}.")
        for action in {frame.action: None for frames in self.frames.values() for frame in frames if frame.action}:
            if missing := [key for key in self.actions[action][1] if not getattr(self, key)]:
                raise ValueError(f"needs {missing[0]}, because its animations use the action {action}.")
        return self


class Gift(StrictModel):
    """What an item gives to the player who picks it up."""

    health: f.Counter = 0
    most_health: f.Counter = f.MAX_COUNTED
    armor: f.Counter = 0
    most_armor: f.Counter = f.MAX_COUNTED
    armor_class: Annotated[int, Field(ge=0, le=2)] = 0
    ammo: dict[f.AmmoName, f.Counter] = {}
    backpack: bool = False
    weapon: f.WeaponName | None = None
    raises: f.WeaponName | None = None
    key: f.KeyName | None = None
    power: f.PowerName | None = None
    always: bool = False
    counted: bool = False


class Kind(Animated):
    """The definition of one type of actor."""

    actions, needed = ACTOR_ACTIONS, ("idle",)

    number: Annotated[int, Field(ge=2, le=65535)] | None = None
    scale: Annotated[float, Field(ge=0.125, le=8)] = 1.0
    style: Annotated[str, f.one_of(*(style.name.lower() for style in Style))] = "solid"
    tint: Annotated[Name, AfterValidator(check_tint)] = ""
    radius: f.Size
    height: f.Size
    mass: f.Mass
    health: Annotated[int, Field(ge=1, le=f.MAX_HEALTH)]
    speed: f.Speed = 0
    fast_speed: f.Speed = 0
    rises: f.Speed = 0

    solid: bool = False
    shootable: bool = False
    bleeds: bool = False
    pushable: bool = False
    monster: bool = False
    projectile: bool = False
    ghost: bool = False
    flies: bool = False
    hangs: bool = False
    falls_dead: bool = True
    blast_proof: bool = False

    pain_chance: f.Share = 0
    reaction: f.Tics = 0
    eagerness: Annotated[float, Field(ge=0.01, le=100)] = 1
    most_hesitation: f.Share = 0
    nearest_shot: f.Distance = 0
    farthest_shot: f.Distance = 0
    species: Name = ""
    above_quarrels: bool = False
    raises_dead: bool = False

    damage: Roll | None = None
    melee_damage: Roll | None = None
    ray_damage: Roll | None = None
    bullets: f.Count = 1
    spread: f.Degrees = 0
    range: f.Distance
    blast_damage: f.Damage = 0
    blast_radius: f.Distance = 0
    blast_is_a_column: bool = False
    missile_lift: f.Distance = 0

    missile: Name = ""
    drops: Name = ""
    brood: Name = ""
    trail: Name = ""
    marks: Name = ""
    hatches: dict[str, f.Tics] = {}
    gives: Gift | None = None
    sounds: dict[Annotated[str, f.one_of("see", "attack", "pain", "death", "pickup")], Name] = {}

    @cached_property
    def is_tangible(self) -> bool:
        """Whether anything can ever bump into it, hit it or pick it up."""
        return self.solid or self.shootable or self.pushable or self.gives is not None


class Ammo(StrictModel):
    """A kind of ammo of the designer's own."""

    like: f.UsualAmmo = "bullets"
    most: f.Counter | None = None  # that the player can carry; a backpack doubles it


class Weapon(Animated):
    """The definition of one of the player's weapons."""

    actions, needed = WEAPON_ACTIONS, ("ready", "fire")

    slot: Annotated[int, Field(ge=1, le=7)]
    ammo: f.AmmoName = ""
    sound: Name = ""
    rank: int
    feeble: bool = False
    ammo_per_shot: f.Counter = 0
    needs_fresh_press: bool = False
    damage: Roll | None = None
    berserk_factor: f.Count = 1
    bullets: f.Count = 1
    range: f.Distance = 0
    spread: f.Degrees = 0
    spread_up: Annotated[float, Field(ge=0, le=45)] = 0
    first_shot_true: bool = False
    missile: Name = ""
    melee: bool = False
    turns_to_target: bool = False
    knocks_back: bool = True
    pull: f.Speed = 0

    @model_validator(mode="after")
    def _check_harms(self) -> Self:
        if not self.missile and not (self.damage and self.range):
            raise ValueError("needs a missile, or damage and a range.")
        return self
