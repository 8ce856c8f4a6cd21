"""The whole of a game's rules. The figures are in defaults/, and docs/reference/rules.md explains them."""

import re
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, model_validator

from logic.io.strict import Name, StrictModel
from logic.rules import figures as f
from logic.rules.campaign import Campaign, Chapter, Readout
from logic.rules.dice import Roll
from logic.rules.encodings import Encodings
from logic.rules.kinds import Ammo, Kind, Weapon
from logic.rules.machinery import BossDeath, Effect, LightPattern, LineSpecial, SectorSpecial
from logic.world.edits import FARTHEST, Edit

PLAYER_KIND = "doomplayer"
# What a trigger can wait for, and the keys that narrow each down.
EVENTS = {
    "start": (),
    "timer": ("after", "every"),
    "enter": ("sector", "tag"),
    "secret": ("sector", "tag"),
    "use": ("line", "sector", "tag"),
    "locked": ("line", "sector", "tag"),
    "activate": ("line", "sector", "tag"),
    "fire": ("kind",),
    **dict.fromkeys(("kill", "hurt", "pickup", "spawn", "teleport"), ("kind", "sector", "tag")),
}
_MAX_TRIGGERS, _MAX_NAMED = 1000, 64


class Physics(StrictModel):
    """The `[world]` table: gravity, friction and knockback."""

    gravity: Annotated[float, Field(ge=0, le=64)]
    friction: f.Share
    stop_speed: f.Speed
    step_height: f.Distance
    float_speed: f.Speed
    infighting: bool
    knockback: f.Speed
    most_knockback: f.Speed
    blast_lift: f.Factor
    bounce: f.Share
    crush_every: f.Period
    switch_tics: f.Period
    warm_up_tics: f.Counter
    puff_scatter: f.Speed
    brood_gap: f.Factor
    blood: Name
    puff: Name
    gibs: Name


class Teleports(StrictModel):
    destination: Name
    fog: Name
    fog_ahead: f.Speed
    freeze_tics: f.Tics
    monsters_telefrag_on: list[Name]


class PlayerRules(StrictModel):
    health: Annotated[int, Field(ge=1, le=f.MAX_COUNTED)]
    armor: f.Counter
    weapons: Annotated[list[f.WeaponName], Field(min_length=1)]
    ammo: dict[f.AmmoName, f.Counter]
    keys: list[f.KeyName]
    max_ammo: dict[f.UsualAmmo, f.Counter]
    backpack_ammo: dict[f.UsualAmmo, f.Counter]
    armor_absorbs: Annotated[list[f.Share], f.Two]
    radius: f.Size
    height: f.Size
    mass: f.Mass
    flies: bool
    speed: f.Factor
    forward_thrust: Annotated[list[f.Speed], f.Two]
    strafe_thrust: Annotated[list[f.Speed], f.Two]
    thrust_unit: f.Share
    air_control: f.Share
    use_range: f.Distance
    pickup_flash_tics: f.Counter
    most_hurt: f.Counter
    dropped_ammo: f.Factor


class View(StrictModel):
    """The `[view]` table: eye height, view bob and weapon sway."""

    eye_height: f.Size
    headroom: f.Distance
    bob: f.Factor
    most_bob: f.Factor
    bob_tics: f.Period
    sway_tics: f.Period
    hard_landing: f.Speed
    knee_bend: f.Share
    knee_recovery: f.Pace
    weapon_drop: f.Size
    weapon_speed: f.Pace


class Aiming(StrictModel):
    """The `[aiming]` table: the limits of auto-aim, and the heights that shots start from."""

    range: f.Distance
    sideways: f.Degrees
    slope: f.Factor
    gun_height: f.Distance
    missile_height: f.Distance
    eye_share: f.Share


class Tactics(StrictModel):
    """The `[tactics]` table: how monsters notice, chase and attack."""

    melee_range: f.Distance
    wakes_within: f.Distance
    grudge: f.Tics
    stride: Roll
    sure_shot_within: f.Distance
    no_melee_bonus: f.Distance
    hesitation: f.Share
    aligned_within: f.Distance
    crosswise_chance: f.Share
    blind_spread: f.Degrees
    blind_missile_spread: f.Degrees
    blind_chance: f.Share
    float_slope: f.Factor
    corpse_height: f.Share
    spray_height: f.Share
    death_haste: Roll
    respawn_every: f.Period
    respawn_chance: f.Share


class Powers(StrictModel):
    """The `[powers]` table: how many tics each power-up lasts."""

    invulnerability: f.Period
    invisibility: f.Period
    radiationsuit: f.Period
    lightamp: f.Period


class Skill(StrictModel):
    """What one skill level changes."""

    damage: f.Factor
    ammo: f.Factor
    fast: bool
    respawn_after: f.Tics
    skipped_cubes: bool


class Floors(StrictModel):
    """The `[floors]` table: how damaging floors hurt."""

    damage_every: f.Period
    flagged_damage: Annotated[list[f.Damage], Field(min_length=3, max_length=3)]


class Trigger(StrictModel):
    """Edits that are made when an event happens or a condition turns true."""

    name: Annotated[str, Field(max_length=80)] = ""
    map: Name = ""
    on: Annotated[str, f.one_of(*EVENTS)] | None = None
    when: str | None = None
    once: bool = False
    kind: Name | None = None
    sector: int | None = None
    tag: int | None = None
    line: int | None = None
    after: f.Period | None = None
    every: f.Period | None = None
    do: Annotated[list[Edit], Field(min_length=1, max_length=_MAX_TRIGGERS)]

    @model_validator(mode="after")
    def _check_cause(self) -> Self:
        if self.on is None and self.when is None:
            raise ValueError("needs `on` or `when`.")
        for key in ("kind", "sector", "tag", "line", "after", "every"):
            if getattr(self, key) is not None and key not in EVENTS.get(self.on or "", ()):
                fitting = [event for event, keys in EVENTS.items() if key in keys]
                raise ValueError(f"has {key!r}, which needs `on` to be one of: {', '.join(fitting)}.")
        if self.on == "timer" and not (self.after or self.every):
            raise ValueError("needs `after` or `every`, in tics.")
        return self


def _word(given: Any) -> str:
    if not re.fullmatch(r"[a-z_][a-z0-9_]{0,31}", given):
        raise ValueError("is not a name of up to 32 letters, digits and underscores that begins with a letter.")
    return given


def _number(given: Any) -> float:
    if type(given) not in (int, float, bool) or not abs(given) <= FARTHEST:
        raise ValueError(f"is {given!r:.60}, but it should be a number within ±{FARTHEST:.0f}, true or false.")
    return float(given)


Word = Annotated[str, PlainValidator(_word)]


class Rules(StrictModel):
    """The default rules merged with a designer's file, and validated."""

    world: Physics
    teleports: Teleports
    player: PlayerRules
    view: View
    aiming: Aiming
    tactics: Tactics
    powers: Powers
    skills: dict[Annotated[str, f.one_of(*"12345")], Skill]
    actors: dict[Word, Kind]
    weapons: Annotated[dict[Word, Weapon], Field(max_length=_MAX_NAMED)]
    ammo: Annotated[dict[Word, Ammo], Field(max_length=_MAX_NAMED)] = {}
    effects: dict[str, Effect]
    lines: dict[f.Index, LineSpecial]
    encodings: Encodings
    sector_specials: dict[f.Index, SectorSpecial]
    lights: dict[str, LightPattern]
    floors: Floors
    bosses: dict[str, dict[str, BossDeath]]
    variables: dict[Word, Annotated[float, PlainValidator(_number)]] = {}
    triggers: Annotated[list[Trigger], Field(max_length=_MAX_TRIGGERS)] = []
    game: Campaign = Campaign()
    maps: dict[str, Chapter] = {}
    hud: Annotated[dict[str, Readout], Field(max_length=_MAX_NAMED)] = {}

    @cached_property
    def ammo_limits(self) -> tuple[dict[str, int], dict[str, int]]:
        """The most of each kind that the player can carry, without a backpack and with one."""
        own = {
            name: self.player.max_ammo[each.like] if each.most is None else each.most
            for name, each in self.ammo.items()
        }
        doubled = {name: min(2 * most, f.MAX_COUNTED) for name, most in own.items()}
        return self.player.max_ammo | own, self.player.backpack_ammo | doubled

    @cached_property
    def body(self) -> Kind:
        """The kind of the player's body."""
        own = {key: getattr(self.player, key) for key in ("health", "radius", "height", "mass", "flies")}
        return self.actors[PLAYER_KIND].model_copy(update=own)
