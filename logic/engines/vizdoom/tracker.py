"""`Tracker`: the world's state, tic by tic, from what a ViZDoom process reports."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from logic.engines.vizdoom import switches
from logic.engines.vizdoom.actors import ActorTracker
from logic.engines.vizdoom.arsenal import Arsenal
from logic.engines.vizdoom.bob import BobHistory
from logic.engines.vizdoom.deaths import Deaths
from logic.engines.vizdoom.inventory import Inventory
from logic.engines.vizdoom.lights import Lights
from logic.engines.vizdoom.messages import Message
from logic.engines.vizdoom.observation import Observation
from logic.engines.vizdoom.process import Process
from logic.engines.vizdoom.weapon import WeaponTracker
from logic.io.errors import UserError
from logic.wad.art import Art
from logic.wad.level import Level
from logic.wad.mod.decorate import definitions_of
from logic.wad.stack import WadStack
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.camera import Camera
from logic.world.scrolling import after_tic
from logic.world.state import SECTOR, Actor, Player, Sector, Table, WeaponPose, WorldState

_PICKUP_REACH = 72.0  # the two radii, and a tic of running
_MAX_REPORTED = {"lines": 8192, "sectors": 2048, "things": 4096}


def _check_fits(level: Level) -> None:
    for table, most in _MAX_REPORTED.items():
        if (count := len(getattr(level, table))) > most:
            cause = f"{level.name} has {count:,} {table}, and ViZDoom can report only {most:,}."
            raise UserError(f'{cause} Play it with the engine "native".')


class Tracker:
    """Follows one level. Its owner sets `process`, plays each tic in it with the `questions`, and calls `follow`."""

    process: Process
    state: WorldState

    def __init__(self, wads: WadStack, art: Art, level: Level) -> None:
        _check_fits(level)
        self.level, self.definitions = level, definitions_of(wads)
        self.actors = ActorTracker(self.definitions, art)
        self.weapon = WeaponTracker(self.definitions, art)
        self.inventory, self.asks_inventory = Inventory(), False
        self.switches: dict[int, int] = {}
        self.deaths, self.message, self.bob = Deaths(), Message(), BobHistory()
        self._arsenal = Arsenal(self.definitions, self.definitions.kind("doomplayer"))
        self._lights = Lights(level)

    def begin(self, clock: int, notices: str = "", commands: Sequence[str] = ()) -> None:
        """Reads the first state. `notices` were printed, and `commands` were run, in the tics before it."""
        self.state = self._track(None, clock, Action(), False, commands, notices)

    def questions(self) -> tuple[str, ...]:
        """The console commands whose answers it needs from the next tic."""
        return ("printinv",) if self.asks_inventory or self.state.tic % TICS_PER_SECOND == 0 else ()

    def follow(self, action: Action, last_action: Action, commands: Sequence[str] = ()) -> None:
        """Reads the tic that the process has just played and drawn."""
        before = self.state
        if outcome := self.process.outcome():
            # ViZDoom has no picture or objects for the last tic, only its variables.
            player = replace(before.player, health=self._health(), armor=int(self.process.number("ARMOR")))
            moment = {"tic": before.tic + 1, "clock": before.clock + 1, "outcome": outcome}
            self.state = self.completed(replace(before, **moment, player=player, events=()))  # type: ignore[arg-type]
        else:
            self.state = self._track(before, before.clock + 1, action, action.use and not last_action.use, commands)

    def observe(self) -> tuple[NDArray[np.void], int]:
        """Reads ViZDoom's current tic, and returns every object but the player, and the player's sector."""
        self.seen: Observation = self.process.observe()
        objects = self.seen.objects
        # A mod may have its own class of player, and a map may hold dummy players, which drive machinery.
        x, y = self.process.number("POSITION_X"), self.process.number("POSITION_Y")
        here = np.flatnonzero((abs(objects["x"] - x) < 1) & (abs(objects["y"] - y) < 1)).tolist()
        kinds = {row: self.definitions.kind(objects["name"][row].decode("latin-1").lower()) for row in here}
        own = sorted(here, key=lambda row: not kinds[row].is_a("playerpawn"))[:1]
        if own and kinds[own[0]].name != self._arsenal.player:
            self._arsenal = Arsenal(self.definitions, kinds[own[0]])
        sector = int(objects["sector"][own].sum())
        return objects.take(np.delete(np.arange(len(objects)), own)), sector

    def _track(
        self,
        before: WorldState | None,
        clock: int,
        action: Action,
        is_using: bool,
        commands: Sequence[str],
        notices: str = "",
    ) -> WorldState:
        objects, sector = self.observe()
        if len(self.seen.objects) >= (limit := _MAX_REPORTED["things"]):  # ViZDoom leaves the rest out in silence
            cause = f"{self.level.name} has reached {limit:,} things at once, and ViZDoom can report no more."
            raise UserError(f'{cause} Play it with the engine "native".')
        tic = before.tic + 1 if before else 0
        player = self._read_player(sector)
        gone, died = self.actors.update(objects, self.seen, Camera.of(player), 1 if before else clock)
        hits, kills = (int(self.process.number(name)) for name in ("HITCOUNT", "KILLCOUNT"))
        self.deaths, events = self.deaths.after(died, gone, hits, kills, self.definitions)
        self.message, printed = self.message.after(notices + self.seen.notices, clock)

        self._track_inventory(before, player, gone, commands)
        player = self._equip(before, player)
        speed = math.hypot(self.process.number("VELOCITY_X"), self.process.number("VELOCITY_Y"))
        self.bob = self.bob.after(tic, speed, action.attack, player.pose)

        switches.release(self.switches, clock)
        if before and is_using:
            events += switches.press(self.switches, before, player.angle, clock)
        sectors = np.empty(len(self.seen.heights), SECTOR)
        sectors["floor"], sectors["ceiling"] = self.seen.heights["floor"] + 0.0, self.seen.heights["ceiling"] + 0.0
        sectors["light"] = self._lights.at(clock)
        tables, decor = (Table(self.actors.actors, Actor), Table(sectors, Sector)), (before or self.level).decor
        scrolled = after_tic(self.level, before.sectors.columns, before.scrolled) if before else {}
        happened = tuple(self.switches), (*events, *printed)
        return self.completed(
            WorldState(self.level, tic, clock, None, player, *tables, *happened, decor=decor, scrolled=scrolled)
        )

    def completed(self, state: WorldState) -> WorldState:
        """With all that follows from the trackers and from ViZDoom's counts, and so need not be saved."""
        scales, guises = self.actors.looks()
        kills, items, secrets = self._counts().values()
        looks = {"scales": scales, "guises": guises, "message": self.message.at(state.clock)}
        return replace(state, kills=kills, items=items, secrets=secrets, **looks)  # type: ignore[arg-type]

    def _counts(self) -> dict[str, int]:
        kills, items, secrets = (int(self.process.number(name)) for name in ("KILLCOUNT", "ITEMCOUNT", "SECRETCOUNT"))
        return {"kills": kills + self.deaths.uncounted, "items": items, "secrets": secrets}

    def _track_inventory(
        self, before: WorldState | None, player: Player, gone: NDArray[np.void], commands: Sequence[str]
    ) -> None:
        self.inventory.read_listing(self.seen.notices, self.definitions)
        self.inventory.pass_tic(max(before.player.health - player.health, 0) if before else 0, player.armor)
        near = np.maximum(abs(gone["x"] - player.x), abs(gone["y"] - player.y)) < _PICKUP_REACH
        taken = gone["kind"][gone["pickup"] & near]
        for item in taken:
            self.inventory.pick_up(self.definitions.kind(item.decode("latin-1")))
        for command in commands:
            if command.startswith("give "):
                self.inventory.receive(self.definitions.kind(command.split()[1].lower()))
        # A script can give or take anything, and the slot in hand is the first sign of it.
        has_changed = before is not None and not self._arsenal.holds(self.inventory.weapons, player.weapon)
        self.asks_inventory = bool(len(taken) or commands or has_changed)

    def _health(self) -> int:
        return max(int(self.process.number("HEALTH")), 0)

    def _read_player(self, sector: int) -> Player:
        """The player as far as ViZDoom's variables tell."""
        number = self.process.number
        return Player(
            x=number("POSITION_X"),
            y=number("POSITION_Y"),
            z=number("POSITION_Z"),
            angle=number("ANGLE"),
            eye_z=number("CAMERA_POSITION_Z"),
            sector=sector,
            health=self._health(),
            armor=int(number("ARMOR")),
            armor_class=0,
            ammo={},
            max_ammo={},
            weapon=int(number("SELECTED_WEAPON")),
            weapon_kind="",
            weapons=(),
            keys=(),
            powers={},
            pose=WeaponPose(),
            hurt=0,
            bonus=0,
        )

    def _equip(self, before: WorldState | None, player: Player) -> Player:
        inventory, arsenal = self.inventory, self._arsenal
        kinds = arsenal.in_hand(inventory.weapons, player.weapon)
        ammo, max_ammo = arsenal.count_ammo(inventory, self.process.number, kinds), inventory.max_ammo
        fired = before is not None and any(
            ammo[name] < before.player.ammo.get(name, 0) for name in arsenal.used_by(kinds, ammo)
        )
        pose = self.weapon.update(self.seen.silhouettes, kinds, fired)
        return replace(
            player,
            armor_class=inventory.armor_class,
            ammo=ammo,
            max_ammo=max_ammo,
            weapon_kind=self.weapon.estimate.kind,
            weapons=tuple(inventory.weapons),
            own_weapons=arsenal.unusual([*inventory.weapons, *kinds]),
            keys=tuple(inventory.keys),
            powers=inventory.powers,
            pose=pose,
            hurt=inventory.hurt,
            bonus=inventory.bonus,
        )
