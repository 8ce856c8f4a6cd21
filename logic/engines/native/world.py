"""Everything that changes in a level. The engine's other files are functions over it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Any

from logic.engines.native.specials import read_specials
from logic.engines.native.terrain import Sector, Terrain
from logic.engines.native.things import PLAYER, Crowd, Thing
from logic.rules.animations import Frame
from logic.rules.kinds import Kind
from logic.rules.schema import PLAYER_KIND, Rules
from logic.wad.art import Art
from logic.wad.level import Level
from logic.world.edits import Edit
from logic.world.state import Event, Outcome

_DEEPEST_DEED = 8  # a designer's animations may start one another without end


@dataclass
class Marine:
    """What the player has and does, beside a body."""

    armor: int
    armor_class: int
    ammo: dict[str, int]
    weapons: list[str]
    keys: list[str]
    weapon: str
    eye: float  # above the feet
    backpack: bool = False
    powers: dict[str, int] = field(default_factory=dict)
    hurt: int = 0
    bonus: int = 0
    frozen: int = 0
    knees: float = 0.0  # how fast the eye is moving
    bob: float = 0.0
    is_steering: bool = False
    is_pulled: bool = False  # by the chainsaw
    held_attack: bool = False
    held_use: bool = False
    last_sector: int = -1
    next_weapon: str = ""
    lowered: float = 0.0
    switching: int = -1  # 1 while the weapon is lowered, -1 while it is raised
    is_ready: bool = False
    refires: int = 0
    gun: list[Any] = field(default_factory=list)  # animation, index and tics left; empty for none
    flash: list[Any] = field(default_factory=list)
    glow: int = 0


@dataclass
class Mover:
    """A floor or ceiling on its way."""

    sector: int
    plane: str
    path: list[float]
    speed: float
    effect: str = ""  # whose figures it follows; none for an edit's
    leg: int = 0
    waiting: int = 0
    paused: bool = False
    slowed: bool = False
    model: int = -1  # the sector whose floor it takes on arrival


@dataclass
class Lamp:
    pattern: str
    brightest: int
    darkest: int
    tics: int
    rising: bool = False


class World:
    def __init__(self, level: Level, art: Art, rules: Rules, skill: int, seed: int, deeds: Mapping[str, Any]) -> None:
        self.level, self.art, self.rules, self.skill = level, art, rules, rules.skills[str(skill)]
        self.terrain, self.crowd = Terrain(level), Crowd()
        # Lights have dice of their own, so that changing one changes no fight.
        self.random, self.light_random = Random(seed), Random(f"lights {seed}")
        self.things: dict[int, Thing] = {}  # in order of id
        self.changed: dict[Thing, None] = {}  # since the last state was made
        self.movers: dict[tuple[int, str], Mover] = {}
        self.lamps: dict[int, Lamp] = {}
        self.switches: dict[int, int] = {}  # by line: the clock at which it springs back
        self.spent_lines: set[int] = set()
        self.events: list[Event] = []
        self.specials, self.effects = read_specials(level, rules)
        self.variables = dict(rules.variables)
        self.variants: dict[str, Edit] = {}  # the kinds that edits have defined
        self.decor = level.decor
        self.gravity, self.friction = rules.world.gravity, rules.world.friction
        self.tic = self.clock = self.next_id = self.kills = self.items = self.hits = self.secrets = 0
        self.outcome: Outcome | None = None
        self.secret_exit = False
        self._deeds: Mapping[str, Callable[..., None]] = deeds
        self._depth = 0
        self.marine: Marine

    @property
    def player(self) -> Thing:
        return self.things[PLAYER]

    @property
    def max_ammo(self) -> Mapping[str, int]:
        return self.rules.player.backpack_ammo if self.marine.backpack else self.rules.player.max_ammo

    def kind(self, name: str) -> Kind:
        return self.rules.body if name == PLAYER_KIND else self.rules.actors[name]

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def scatter(self, most: float) -> float:
        """From -most to most, and more often near zero."""
        return (self.random.random() - self.random.random()) * most

    def tell(self, type: str, thing: Thing | None = None, **details: Any) -> None:
        about: dict[str, Any] = (
            {"kind": thing.kind.name, "actor": thing.id, "sector": thing.sector.index} if thing else {}
        )
        self.events.append(Event(type, **(about | details)))

    def spawn(self, name: str, x: float, y: float, z: float | None, angle: float, near: Sector) -> Thing:
        """With no `z` it stands on the floor, or hangs. A place outside the map counts as the sector `near`."""
        kind = self.kind(name)
        sector, frame = self.terrain.sector_at(x, y) or near, kind.frames["idle"][0]
        size = kind.radius * kind.scale, kind.height * kind.scale
        nature = kind.solid or kind.pushable, kind.shootable, kind.flies, kind.projectile
        thing = Thing(self.next_id, kind, frame, sector, x, y, 0.0, angle % 360, *size, kind.health, *nature)
        thing.touching, thing.floor, thing.ceiling = (sector,), sector.floor, sector.ceiling
        thing.z = z if z is not None else sector.ceiling - thing.height if kind.hangs else sector.floor
        thing.tics, thing.vz, thing.reaction = frame.tics or 1, kind.rises, 0 if self.skill.fast else kind.reaction
        self.next_id += 1
        self.admit(thing)
        return thing

    def admit(self, thing: Thing) -> None:
        self.things[thing.id], self.changed[thing] = thing, None
        if thing.kind.is_tangible:
            self.crowd.add(thing)

    def remove(self, thing: Thing) -> None:
        if not thing.gone and thing.id != PLAYER:
            thing.gone, thing.solid, thing.shootable, self.changed[thing] = True, False, False, None
            del self.things[thing.id]
            self.crowd.remove(thing)

    def play(self, thing: Thing, animation: str) -> bool:
        """Whether its kind has that animation."""
        if frames := thing.kind.frames.get(animation):
            self.show(thing, frames[0])
        return bool(frames)

    def show(self, thing: Thing, frame: Frame | None) -> None:
        self.changed[thing] = None
        while frame is not None:
            thing.frame = frame
            thing.tics = (frame.tics + 1) // 2 if frame.fast and self.skill.fast and frame.tics > 0 else frame.tics
            if frame.deed and self._depth < _DEEPEST_DEED:
                self._depth += 1
                self._deeds[frame.deed](self, thing, *frame.arguments)
                self._depth -= 1
            if thing.tics or thing.gone:
                return
            frame = thing.frame.next
        self.remove(thing)
