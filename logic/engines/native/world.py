"""Everything that changes in a level. The engine's other files are functions over it."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import InitVar, asdict, dataclass, field
from random import Random
from typing import Any

from logic.engines.native.declared import TRANSIENT, saved_as
from logic.engines.native.specials import read_specials
from logic.engines.native.terrain import Sector, Terrain
from logic.engines.native.things import PLAYER, Thing, ThingIndex
from logic.rules.animations import Frame
from logic.rules.kinds import Kind
from logic.rules.schema import PLAYER_KIND, Rules
from logic.wad.art import Art
from logic.wad.level import Level
from logic.world.edits import Edit
from logic.world.state import Event, Outcome

_MAX_ACTION_DEPTH = 8  # a designer's animations may start one another without end


@dataclass
class PlayerStatus:
    """The player's inventory, view and weapon state. The player's body is a `Thing`."""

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
    knees: float = 0.0  # the eye's vertical speed after a landing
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
    glow: int = 0  # the light that the muzzle flash adds


@dataclass
class Mover:
    """A floor or ceiling in motion."""

    sector: int
    plane: str
    path: list[float]
    speed: float
    effect: str = ""  # the name of its effect; empty if an edit started it
    leg: int = 0
    waiting: int = 0
    paused: bool = False
    slowed: bool = False
    model: int = -1  # the sector whose flat it takes on arrival


@dataclass
class LightCycle:
    """The state of a sector's blinking, glowing or flickering light."""

    pattern: str
    brightest: int
    darkest: int
    tics: int
    rising: bool = False


def _restore_random(state: list[int]) -> Random:
    (random := Random(0)).setstate((Random.VERSION, tuple(state), None))
    return random


_RANDOM = saved_as(lambda random: list(random.getstate()[1]), _restore_random)
_STATUS = saved_as(asdict, lambda saved: PlayerStatus(**copy.deepcopy(saved)), key="marine")
_MOVERS = saved_as(
    lambda movers: [asdict(mover) for mover in movers.values()],
    lambda rows: {(row["sector"], row["plane"]): Mover(**copy.deepcopy(row)) for row in rows},
)
_LAMPS = saved_as(
    lambda lamps: [[index, asdict(lamp)] for index, lamp in lamps.items()],
    lambda rows: {index: LightCycle(**row) for index, row in rows},
)
_PAIRS = saved_as(lambda mapping: list(mapping.items()), dict)


@dataclass(eq=False, repr=False)
class World:
    """One level in play. A field that is declared here is saved, as `declared.py` describes."""

    level: Level = field(metadata=TRANSIENT)
    art: Art = field(metadata=TRANSIENT)
    rules: Rules = field(metadata=TRANSIENT)
    skill_number: InitVar[int]
    seed: InitVar[int]
    _frame_actions: Mapping[str, Callable[..., object]] = field(metadata=TRANSIENT)
    tic: int = 0
    clock: int = 0
    next_id: int = 0
    hits: int = 0  # on other actors, by the player
    kills: int = 0
    items: int = 0
    secrets: int = 0
    outcome: Outcome | None = None
    secret_exit: bool = False
    gravity: float = field(init=False)
    friction: float = field(init=False)
    variables: dict[str, float] = field(init=False)
    random: Random = field(init=False, metadata=_RANDOM)
    light_random: Random = field(init=False, metadata=_RANDOM)  # separate, so that changing a light changes no fight
    rule_random: Random = field(init=False, metadata=_RANDOM)  # and so that a rule's dice change none
    status: PlayerStatus = field(init=False, metadata=_STATUS)
    movers: dict[tuple[int, str], Mover] = field(default_factory=dict, metadata=_MOVERS)  # by sector and plane
    lamps: dict[int, LightCycle] = field(default_factory=dict, metadata=_LAMPS)  # by sector
    switches: dict[int, int] = field(default_factory=dict, metadata=_PAIRS)  # by line: the clock of its release
    # By sector that drives a scroller: how far it had moved a tic ago, and the sum of that over all tics.
    lifted: dict[int, float] = field(default_factory=dict, metadata=_PAIRS)
    scrolled: dict[int, float] = field(default_factory=dict, metadata=_PAIRS)
    messages: list[list[Any]] = field(default_factory=list)  # each with the clock at which it goes
    inherited: dict[str, float] = field(default_factory=dict)  # the variables that the level before handed on
    next_map: str = ""  # if an edit has chosen one
    endless_ammo: bool = False
    is_god: bool = False  # nothing hurts the player
    player_damage: float = 1.0  # times what the player would deal
    spent_lines: set[int] = field(default_factory=set, metadata=saved_as(sorted, set))

    def __post_init__(self, skill_number: int, seed: int) -> None:
        rules = self.rules
        self.gravity, self.friction, self.variables = rules.world.gravity, rules.world.friction, dict(rules.variables)
        self.random, self.light_random = Random(seed), Random(f"lights {seed}")
        self.rule_random = Random(f"rules {seed} {self.level.name}")
        # The rest follows from the level and the rules, or is saved by `saving.py` or the engine.
        self.skill, self.decor = rules.skills[str(skill_number)], self.level.decor
        self.terrain, self.thing_index = Terrain(self.level), ThingIndex()
        self.specials, self.effects = read_specials(self.level, rules)
        self.things: dict[int, Thing] = {}  # in order of id
        self.changed: dict[Thing, None] = {}  # since the last state was made
        self.events: list[Event] = []
        self.variants: dict[str, Edit] = {}  # the kinds that edits have defined
        self.event: Event | None = None  # that has set off the trigger which is running
        self._depth = 0

    @property
    def player(self) -> Thing:
        return self.things[PLAYER]

    @property
    def max_ammo(self) -> Mapping[str, int]:
        return self.rules.ammo_limits[self.status.backpack]

    def kind(self, name: str) -> Kind:
        return self.rules.body if name == PLAYER_KIND else self.rules.actors[name]

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def scatter(self, limit: float) -> float:
        """A random number from -limit to limit, with a triangular distribution."""
        return (self.random.random() - self.random.random()) * limit

    def emit(self, type: str, thing: Thing | None = None, **details: Any) -> None:
        """Adds an event to this tic's state."""
        about: dict[str, Any] = (
            {"kind": thing.kind.name, "actor": thing.id, "sector": thing.sector.index, "x": thing.x, "y": thing.y}
            if thing
            else {}
        )
        self.events.append(Event(type, **(about | details)))

    def spawn(self, name: str, x: float, y: float, z: float | None, angle: float, near: Sector) -> Thing:
        """Adds a thing. With no `z` it stands on the floor, or hangs. Outside the map, its sector is `near`."""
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
            self.thing_index.add(thing)

    def remove(self, thing: Thing) -> None:
        if not thing.gone and thing.id != PLAYER:
            thing.gone, thing.solid, thing.shootable, self.changed[thing] = True, False, False, None
            del self.things[thing.id]
            self.thing_index.remove(thing)

    def play(self, thing: Thing, animation: str) -> bool:
        """Starts an animation, and returns whether the thing's kind has it."""
        if frames := thing.kind.frames.get(animation):
            self.show(thing, frames[0])
        return bool(frames)

    def show(self, thing: Thing, frame: Frame | None) -> None:
        """Enters a frame and runs its action, and goes on through any frames that take no time."""
        self.changed[thing] = None
        while frame is not None:
            thing.frame = frame
            thing.tics = (frame.tics + 1) // 2 if frame.fast and self.skill.fast and frame.tics > 0 else frame.tics
            if frame.action and self._depth < _MAX_ACTION_DEPTH:
                self._depth += 1
                self._frame_actions[frame.action](self, thing, *frame.arguments)
                self._depth -= 1
            if thing.tics or thing.gone:
                return
            frame = thing.frame.next
        self.remove(thing)
