"""The engine that runs ViZDoom, and tracks the world's state from what it reports.

ViZDoom's own saves lose two tics, so a save holds the seed and the inputs, which are replayed. Most of the replay is
undrawn, which is far quicker but shows the trackers nothing, so their ids and estimates are saved too. `bob.py` says
how much of the end is drawn, and why.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from logic.engines.engine import VIZDOOM, NotEditable, Progress, closed_on_error
from logic.engines.native.terrain import Terrain, turn_between
from logic.engines.scores import Standing, Tally, tally_level
from logic.engines.vizdoom import exits, switches
from logic.engines.vizdoom.actors import ESTIMATE, ActorTracker
from logic.engines.vizdoom.bob import BobHistory
from logic.engines.vizdoom.definitions import definitions_of
from logic.engines.vizdoom.inventory import Inventory, carrying_commands
from logic.engines.vizdoom.lights import Lights
from logic.engines.vizdoom.log import InputLog, refuse_harmful
from logic.engines.vizdoom.observation import Observation
from logic.engines.vizdoom.process import AMMO_VARIABLES, Process
from logic.engines.vizdoom.weapon import WeaponEstimate, WeaponTracker
from logic.io.errors import UserError
from logic.rules.loader import RulesFile, load_rules
from logic.rules.schema import Rules
from logic.wad.art import Art
from logic.wad.level import Level
from logic.wad.stack import WadStack
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.camera import Camera
from logic.world.decor import Decor, is_decor
from logic.world.edits import Edit
from logic.world.state import ACTOR, SECTOR, SLOT_AMMO, Actor, Player, Sector, Table, WeaponPose, WorldState

WARM_UP_TICS = 15  # ViZDoom ignores the player at first, and then the weapon is still rising
_PICKUP_REACH = 72.0  # the two radii, and a tic of running
_PLAYER = b"DoomPlayer"
_MAX_REPORTED = {"lines": 8192, "sectors": 2048, "things": 4096}
_UNSETTLED_TICS = 700  # drawn at the end of a save that does not say when the weapon's bob last settled
_ARMING = ["buddha", "give chaingun", "give ammo", "use chaingun"]


def _check_fits(level: Level) -> None:
    for table, most in _MAX_REPORTED.items():
        if (count := len(getattr(level, table))) > most:
            cause = f"{level.name} has {count:,} {table}, and ViZDoom can report only {most:,}."
            raise UserError(f'{cause} Play it with the engine "native".')


class VizdoomEngine:
    """Plays one level from its start. `setup` is console commands to run before the first tic."""

    name = VIZDOOM
    rules_file = None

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
        self.definitions = definitions_of(wads)
        self.actors = ActorTracker(self.definitions, art)
        self.weapon = WeaponTracker(self.definitions, art)
        self.inventory = Inventory()
        self.switches: dict[int, int] = {}
        self.bob = BobHistory()
        self.log = InputLog()
        self._next_commands: tuple[str, ...] = ()
        self.asks_inventory = False
        self._lights = Lights(level)
        self._new_process = partial(Process, wads, level.name, skill, seed, show_weapon, level.borrowed_start, demo)
        self._is_closed = self._needs_new_process = self._is_kept_alive = False
        self._start_process()
        with closed_on_error(self):
            self.state = self._track(None, Action(), setup)

    @property
    def rules(self) -> Rules:
        return load_rules(RulesFile())

    @property
    def undrawn(self) -> Sequence[str]:
        return self.level.undrawn

    def step(self, action: Action, commands: Sequence[str] = ()) -> WorldState:
        """Plays one tic, after any console `commands`. Once there is an outcome, the world stands still.

        A step that fails or is interrupted changes nothing, and the next one goes on from the last whole tic.
        """
        if self.state.outcome:
            return self.state
        tics, checkpoint = len(self.log), self._checkpoint()
        try:
            if self._needs_new_process and not self._is_closed:
                self._replace_process()
            self._play_tic(action, (*self._next_commands, *commands))
        except BaseException:
            vars(self).update(checkpoint, _needs_new_process=True)  # ViZDoom may have played the tic, or died
            del self.log[tics:]
            raise
        self._next_commands = ()
        return self.state

    def edit(self, edits: Sequence[Edit]) -> None:
        if not edits or not all(map(is_decor, edits)):
            self.editable_world()
        self.redecorate(self.state.decor.after(edits, self.level.sizes))

    def editable_world(self) -> NoReturn:
        raise NotEditable('The world of "vizdoom" cannot be edited. Start the game with the engine "native".')

    def took_secret_exit(self) -> bool:
        return exits.took_secret_exit(self.state)

    def tally(self) -> Tally:
        kinds = [kind for kind in self.rules.actors.values() if kind.name != "lostsoul"]  # ViZDoom does not count it
        found = [int(self.process.number(name)) for name in ("KILLCOUNT", "ITEMCOUNT", "SECRETCOUNT")]
        return tally_level(self.level, self.skill, kinds, found)

    def standing(self) -> Standing:
        return self.process.standing()

    def keep_alive(self) -> None:
        if not self._is_kept_alive:  # `god` is a toggle, and a restored game may have it on already
            sent = [*self.setup, *(command for _, commands in self.log for command in commands)]
            self._is_kept_alive, self._next_commands = True, () if sent.count("god") % 2 else ("god",)

    def stage_fight(self, monsters: Sequence[str]) -> None:
        self.step(Action(), _ARMING[self.state.tic > 0 :])  # `buddha` is a toggle
        for kind in monsters:
            self.step(Action(turn=360 / len(monsters)), [f"summon {kind}"])

    def restarted(self, wads: WadStack, art: Art, level: Level, rules_file: RulesFile | None) -> "VizdoomEngine":
        if self.state.outcome:
            return VizdoomEngine(wads, art, level, self.skill, self.seed)
        player = self.state.player
        engine = VizdoomEngine(wads, art, level, self.skill, self.seed, carrying_commands(player))
        with closed_on_error(engine):
            commands, turn = [f"give {key}" for key in player.keys], 0.0
            if Terrain(level).sector_at(player.x, player.y):
                commands.append(f"warp {player.x:.0f} {player.y:.0f}")
                turn = turn_between(engine.state.player.angle, player.angle)
            engine.step(Action(turn=turn), commands)
            engine.step(Action())  # the eye is on the floor for the tic of a warp
        return engine

    def export(self) -> dict[str, Any]:
        state, estimates = self.state, self.actors.estimates.copy()
        estimates["engine_id"] = self.object_places()
        return {
            "map": state.map,
            "skill": self.skill,
            "seed": self.seed,
            "setup": list(self.setup),
            "clock": state.clock,
            "outcome": state.outcome,
            "player": state.player.to_dict(),
            "actors": state.actors.columns,
            "sectors": state.sectors.columns,
            "switches": list(self.switches.items()),
            "estimates": estimates,
            "next_id": self.actors.next_id,
            "weapon": asdict(self.weapon.estimate),
            "bob": asdict(self.bob),
            "inventory": asdict(self.inventory),
            "asks_inventory": self.asks_inventory,
            "decor": state.decor.to_dict(),
            **self.log.export(),
        }

    @classmethod
    def restored(cls, wads: WadStack, art: Art, level: Level, saved: dict[str, Any], progress: Progress = iter) -> Self:
        refuse_harmful(saved["setup"])
        log = InputLog.restored(saved)
        engine = cls(wads, art, level, saved["skill"], saved["seed"], saved["setup"])
        with closed_on_error(engine):
            engine._restore_trackers(log, saved)
            engine.replay(saved["estimates"]["engine_id"], progress)
        return engine

    def _restore_trackers(self, log: InputLog, saved: dict[str, Any]) -> None:
        tracker = self.actors
        tracker.actors, tracker.estimates = saved["actors"].astype(ACTOR), saved["estimates"].astype(ESTIMATE)
        tracker.next_id = saved["next_id"]
        self.weapon.estimate = WeaponEstimate(**saved["weapon"])
        self.bob = BobHistory(**saved.get("bob", {"settled_tic": len(log) - _UNSETTLED_TICS}))
        self.inventory = Inventory(**copy.deepcopy(saved["inventory"]))
        self.log, self.switches, self.asks_inventory = log, dict(saved["switches"]), saved["asks_inventory"]
        tables = Table(tracker.actors, Actor), Table(saved["sectors"].astype(SECTOR), Sector)
        player, decor = Player.from_dict(saved["player"]), Decor.from_dict(saved.get("decor"), self.level.sizes)
        self.state = WorldState(
            self.level, len(log), saved["clock"], saved["outcome"], player, *tables, tuple(self.switches), decor=decor
        )

    def replay(self, places: NDArray[np.int32], progress: Progress = iter) -> None:
        """Brings a new process to `state` by playing `log`. `places` are as `object_places` gave them."""
        diverged = UserError("This save's actions no longer lead to its state. Was it made with another ViZDoom?")
        observed = len(self.log) - bool(self.state.outcome)  # the tic of an outcome cannot be observed
        first_drawn = min(self.bob.first_drawn_tic, observed - 2)  # the console answers a tic late
        for tic in progress(range(observed)):
            self.process.advance(*self.log[tic], draw=tic >= first_drawn)
            if self.process.outcome():
                raise diverged
        self.observe()
        objects, actors = self.seen.objects, self.actors.actors
        if len(objects) != len(places) + 1 or any((objects[axis][places] != actors[axis]).any() for axis in "xyz"):
            raise diverged
        self.actors.estimates = self.actors.estimates.copy()
        self.actors.estimates["engine_id"] = objects["id"][places]
        for last in self.log[observed:]:
            self.process.advance(*last)  # for the counts of kills and secrets

    def object_places(self) -> NDArray[np.int32]:
        """Each actor's place in ViZDoom's list. A replay gives the objects other ids, but lists them in this order."""
        places = {engine_id: place for place, engine_id in enumerate(self.seen.objects["id"].tolist())}
        return np.array([places[engine_id] for engine_id in self.actors.estimates["engine_id"].tolist()], np.int32)

    def redecorate(self, decor: Decor) -> None:
        self.state = replace(self.state, decor=decor)

    def reference_frame(self) -> NDArray[np.uint8]:
        return self.seen.screen

    def close(self) -> None:
        self._is_closed = True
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

    def _start_process(self) -> None:
        self.process: Process = self._new_process()
        for tic in range(WARM_UP_TICS - 1):
            self.process.advance(Action(), () if tic else self.setup, draw=False)
        self.process.advance(Action(), ["printinv"])
        if self.process.outcome():
            self.close()
            raise UserError(f"{self.level.name} ends before the player can move.")

    def _replace_process(self) -> None:
        self.process.close()
        self._start_process()
        self.replay(self.object_places())
        self._needs_new_process = False

    def _checkpoint(self) -> dict[str, Any]:
        """The attributes that a tic changes. The copies are shallow, since a tic replaces arrays before writing."""
        weapon = copy.copy(self.weapon)
        weapon.estimate = copy.copy(weapon.estimate)
        return {
            "state": self.state,
            "seen": self.seen,
            "actors": copy.copy(self.actors),
            "weapon": weapon,
            "inventory": replace(self.inventory, powers=dict(self.inventory.powers)),
            "switches": dict(self.switches),
            "bob": self.bob,
            "asks_inventory": self.asks_inventory,
        }

    def _play_tic(self, action: Action, commands: Sequence[str]) -> None:
        before = self.state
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

    def _track(self, before: WorldState | None, action: Action, commands: Sequence[str]) -> WorldState:
        objects, sector = self.observe()
        if len(self.seen.objects) >= (limit := _MAX_REPORTED["things"]):  # ViZDoom leaves the rest out in silence
            cause = f"{self.level.name} has reached {limit:,} things at once, and ViZDoom can report no more."
            raise UserError(f'{cause} Play it with the engine "native".')
        tic = before.tic + 1 if before else 0
        clock = tic + WARM_UP_TICS + 1
        player = self._read_player(sector)
        gone = self.actors.update(objects, self.seen, Camera.of(player), 1 if before else clock)

        self._track_inventory(before, player, gone, commands)
        ammo = SLOT_AMMO.get(player.weapon)
        fired = before is not None and ammo is not None and player.ammo[ammo] < before.player.ammo[ammo]
        pose = self.weapon.update(self.seen.silhouettes, player.weapon, tuple(self.inventory.weapons), fired)
        speed = math.hypot(self.process.number("VELOCITY_X"), self.process.number("VELOCITY_Y"))
        self.bob = self.bob.after(tic, speed, action.attack, pose)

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
            ammo={name: int(number(variable)) for name, variable in AMMO_VARIABLES.items()},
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
