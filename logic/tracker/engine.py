"""The tracker: one `Action` in, one `WorldState` out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from logic.tracker import switches
from logic.tracker.actors import ActorTracker
from logic.tracker.bestiary import Bestiary
from logic.tracker.inventory import Inventory
from logic.tracker.lights import Lights
from logic.tracker.observation import Observation
from logic.tracker.process import Process
from logic.tracker.weapon import WeaponTracker
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.art import Art
from logic.world.camera import Camera
from logic.world.decor import Decor
from logic.world.errors import UserError
from logic.world.level import Level
from logic.world.state import AMMO, SECTOR, SLOT_AMMO, Actor, Player, Sector, Table, WeaponPose, WorldState
from logic.world.wad import WadStack

WARM_UP_TICS = 15  # ViZDoom ignores the player at first, and then the weapon is still rising
_AMMO_VARIABLES = dict(zip(AMMO, ("AMMO2", "AMMO3", "AMMO5", "AMMO6"), strict=True))
_PICKUP_REACH = 72.0  # the two radii, and a tic of running
_PLAYER = b"DoomPlayer"
_MOST_REPORTED = {"lines": 8192, "sectors": 2048, "things": 4096}


def _check_fits(level: Level) -> None:
    for table, most in _MOST_REPORTED.items():
        if (count := len(getattr(level, table))) > most:
            cause = f"{level.name} has {count:,} {table}, and ViZDoom can report only {most:,}."
            raise UserError(f'{cause} Play it with the engine "native".')


class VizdoomEngine:
    """Plays one level from its start. `setup` is console commands to run before the first tic."""

    def __init__(
        self,
        wads: WadStack,
        art: Art,
        level: Level,
        skill: int = 3,
        seed: int = 0,
        setup: Sequence[str] = (),
        show_weapon: bool = True,
        demo: Path | None = None,
    ) -> None:
        _check_fits(level)
        self.level, self.skill, self.seed, self.setup = level, skill, seed, list(setup)
        self.bestiary = Bestiary(wads)
        self.actors = ActorTracker(self.bestiary, art)
        self.weapon = WeaponTracker(self.bestiary, art)
        self.inventory = Inventory()
        self.switches: dict[int, int] = {}
        self.log: list[tuple[Action, tuple[str, ...]]] = []  # with the seed, this is the whole game
        self._lights = Lights(level)
        self.process = Process(wads, level.name, skill, seed, show_weapon, level.borrowed_start, demo)
        self.asks_inventory = False
        for tic in range(WARM_UP_TICS - 1):
            self.process.advance(Action(), () if tic else setup, draw=False)
        self.process.advance(Action(), ["printinv"])
        if self.process.outcome():
            self.close()
            raise UserError(f"{level.name} ends before the player can move.")
        self.state = self._track(None, Action(), setup)

    def step(self, action: Action, commands: Sequence[str] = ()) -> WorldState:
        """Plays one tic, after any console `commands`. Once there is an outcome, the world stands still."""
        before = self.state
        if before.outcome:
            return before
        asking = self.asks_inventory or before.tic % TICS_PER_SECOND == 0
        sent = (*commands, "printinv") if asking else tuple(commands)
        self.process.advance(action, sent)
        if outcome := self.process.outcome():
            # ViZDoom has no picture or objects for the last tic, only its variables.
            player = replace(before.player, health=self._health(), armor=int(self.process.number("ARMOR")))
            self.state = replace(before, tic=before.tic + 1, clock=before.clock + 1, outcome=outcome, player=player)
        else:
            self.state = self._track(before, action, commands)
        self.log.append((action, sent))
        return self.state

    def redecorate(self, decor: Decor) -> None:
        self.state = replace(self.state, decor=decor)

    def reference_frame(self) -> NDArray[np.uint8]:
        return self.seen.screen

    def close(self) -> None:
        self.process.close()

    def observe(self) -> tuple[NDArray[np.void], int]:
        """Reads ViZDoom's current tic, and returns every object but the player, and the player's sector."""
        self.seen: Observation = self.process.observe()
        objects = self.seen.objects
        bodies = np.flatnonzero(objects["name"] == _PLAYER)
        # Maps may hold dummy players, which drive machinery.
        x, y = self.process.number("POSITION_X"), self.process.number("POSITION_Y")
        own = bodies[np.hypot(objects["x"][bodies] - x, objects["y"][bodies] - y).argsort()[:1]]
        sector = int(objects["sector"][own].sum())
        return objects.take(np.delete(np.arange(len(objects)), own)), sector

    def _track(self, before: WorldState | None, action: Action, commands: Sequence[str]) -> WorldState:
        objects, sector = self.observe()
        tic = before.tic + 1 if before else 0
        clock = tic + WARM_UP_TICS + 1
        player = self._read_player(sector)
        gone = self.actors.update(objects, self.seen, Camera.of(player), 1 if before else clock)

        self._track_inventory(before, player, gone, commands)
        ammo = SLOT_AMMO.get(player.weapon)
        fired = before is not None and ammo is not None and player.ammo[ammo] < before.player.ammo[ammo]
        pose = self.weapon.update(self.seen.silhouettes, player.weapon, tuple(self.inventory.weapons), fired)

        switches.release(self.switches, clock)
        if before and action.use and not (self.log and self.log[-1][0].use):
            switches.press(self.switches, before, player.angle, clock)
        sectors = np.empty(len(self.seen.heights), SECTOR)
        sectors["floor"], sectors["ceiling"] = self.seen.heights["floor"] + 0.0, self.seen.heights["ceiling"] + 0.0
        sectors["light"] = self._lights.at(clock)
        actors = Table(self.actors.actors, Actor)
        player = self._equip(player, pose)
        tables, decor = (actors, Table(sectors, Sector)), (before or self.level).decor
        return WorldState(self.level, tic, clock, None, player, *tables, tuple(self.switches), decor=decor)

    def _track_inventory(
        self, before: WorldState | None, player: Player, gone: NDArray[np.void], commands: Sequence[str]
    ) -> None:
        self.inventory.read_listing(self.seen.notices)
        self.inventory.pass_tic(max(before.player.health - player.health, 0) if before else 0, player.armor)
        near = np.maximum(abs(gone["x"] - player.x), abs(gone["y"] - player.y)) < _PICKUP_REACH
        taken = gone["kind"][gone["pickup"] & near]
        for item in taken:
            self.inventory.pick_up(item.decode("latin-1"))
        for command in commands:
            if command.startswith("give "):
                self.inventory.receive(command.split()[1].lower())
        self.asks_inventory = bool(len(taken) or commands)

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
            ammo={name: int(number(variable)) for name, variable in _AMMO_VARIABLES.items()},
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

    def _equip(self, player: Player, pose: WeaponPose) -> Player:
        inventory = self.inventory
        return replace(
            player,
            armor_class=inventory.armor_class,
            max_ammo=inventory.max_ammo,
            weapon_kind=self.weapon.estimate.kind,
            weapons=tuple(inventory.weapons),
            keys=tuple(inventory.keys),
            powers=inventory.powers,
            pose=pose,
            hurt=inventory.hurt,
            bonus=inventory.bonus,
        )
