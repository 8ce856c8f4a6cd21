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

from logic.engines import exits
from logic.engines.engine import VIZDOOM, NotEditable, Progress, closed_on_error
from logic.engines.native.terrain import Terrain, turn_between
from logic.engines.scores import Standing, Tally, tally_level
from logic.engines.vizdoom import switches
from logic.engines.vizdoom.actors import ActorTracker
from logic.engines.vizdoom.arsenal import Arsenal
from logic.engines.vizdoom.bob import BobHistory
from logic.engines.vizdoom.deaths import Deaths
from logic.engines.vizdoom.inventory import Inventory, carrying_commands
from logic.engines.vizdoom.lights import Lights
from logic.engines.vizdoom.log import InputLog, refuse_harmful
from logic.engines.vizdoom.messages import Message
from logic.engines.vizdoom.observation import Observation
from logic.engines.vizdoom.process import Process
from logic.engines.vizdoom.weapon import WeaponEstimate, WeaponTracker
from logic.io.errors import UserError
from logic.rules.loader import RulesFile, load_rules
from logic.rules.schema import Rules
from logic.wad.art import Art
from logic.wad.level import Level
from logic.wad.mod.decorate import definitions_of
from logic.wad.stack import WadStack
from logic.wad.unread import phrases
from logic.world.action import TICS_PER_SECOND, Action
from logic.world.camera import Camera
from logic.world.decor import Decor, is_decor
from logic.world.edits import Edit
from logic.world.scrolling import after_tic
from logic.world.state import AMMO, SECTOR, Actor, Event, Player, Sector, Table, WeaponPose, WorldState

WARM_UP_TICS = 15  # ViZDoom ignores the player at first, and then the weapon is still rising
_PICKUP_REACH = 72.0  # the two radii, and a tic of running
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
        self.deaths, self.message = Deaths(), Message()
        self._arsenal = Arsenal(self.definitions, self.definitions.kind("doomplayer"))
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
    def ignored(self) -> Sequence[str]:
        return [*self.level.unread.undrawn, *phrases(self.definitions.unread)]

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
        return tally_level(self.level, self.skill, self.rules.actors.values(), self._counts().values())

    def standing(self) -> Standing:
        ammo = tuple(self.state.player.ammo[name] for name in AMMO)
        return replace(self.process.standing(), ammo=ammo, kills=self._counts()["kills"])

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
            "deaths": asdict(self.deaths),
            "message": asdict(self.message),
            "scrolled": list(state.scrolled.items()),
            "events": [event.to_dict() for event in state.events],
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
            engine.state = engine._completed(engine.state)
        return engine

    def _restore_trackers(self, log: InputLog, saved: dict[str, Any]) -> None:
        self.actors.restore(saved["actors"], saved["estimates"], saved["next_id"])
        self.deaths, self.message = Deaths(**saved.get("deaths", {})), Message(**saved.get("message", {}))
        self.bob = BobHistory(**saved.get("bob", {"settled_tic": len(log) - _UNSETTLED_TICS}))
        self.inventory = Inventory(**copy.deepcopy(saved["inventory"]))
        self.log, self.switches, self.asks_inventory = log, dict(saved["switches"]), saved["asks_inventory"]
        tables = Table(self.actors.actors, Actor), Table(saved["sectors"].astype(SECTOR), Sector)
        player, decor = Player.from_dict(saved["player"]), Decor.from_dict(saved.get("decor"), self.level.sizes)
        self.weapon.restore(WeaponEstimate(**saved["weapon"]), player.pose)
        events, scrolled = tuple(Event(**each) for each in saved.get("events", ())), dict(saved.get("scrolled", ()))
        moment = self.level, len(log), saved["clock"], saved["outcome"]
        self.state = WorldState(*moment, player, *tables, tuple(self.switches), events, decor=decor, scrolled=scrolled)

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
        # A mod may have its own class of player, and a map may hold dummy players, which drive machinery.
        x, y = self.process.number("POSITION_X"), self.process.number("POSITION_Y")
        here = np.flatnonzero((abs(objects["x"] - x) < 1) & (abs(objects["y"] - y) < 1)).tolist()
        kinds = {row: self.definitions.kind(objects["name"][row].decode("latin-1").lower()) for row in here}
        own = sorted(here, key=lambda row: not kinds[row].is_a("playerpawn"))[:1]
        if own and kinds[own[0]].name != self._arsenal.player:
            self._arsenal = Arsenal(self.definitions, kinds[own[0]])
        sector = int(objects["sector"][own].sum())
        return objects.take(np.delete(np.arange(len(objects)), own)), sector

    def _start_process(self) -> None:
        self.process: Process = self._new_process()
        has_scripts = "ACS" in self.level.unread.unplayed  # what one prints can be read only in a tic that is drawn
        self._early_notices = self.process.observe().notices if has_scripts and not self.process.outcome() else ""
        for tic in range(WARM_UP_TICS - 1):
            self.process.advance(Action(), () if tic else self.setup, draw=has_scripts)
            if has_scripts and not self.process.outcome():
                self._early_notices += self.process.observe().notices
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
            "deaths": self.deaths,
            "message": self.message,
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
            moment = {"tic": before.tic + 1, "clock": before.clock + 1, "outcome": outcome}
            self.state = self._completed(replace(before, **moment, player=player, events=()))  # type: ignore[arg-type]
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
        gone, died = self.actors.update(objects, self.seen, Camera.of(player), 1 if before else clock)
        hits, kills = (int(self.process.number(name)) for name in ("HITCOUNT", "KILLCOUNT"))
        self.deaths, events = self.deaths.after(died, gone, hits, kills, self.definitions)
        self.message, printed = self.message.after(
            self.seen.notices if before else self._early_notices + self.seen.notices, clock
        )

        self._track_inventory(before, player, gone, commands)
        player = self._equip(before, player)
        speed = math.hypot(self.process.number("VELOCITY_X"), self.process.number("VELOCITY_Y"))
        self.bob = self.bob.after(tic, speed, action.attack, player.pose)

        switches.release(self.switches, clock)
        if before and action.use and not (self.log and self.log[-1][0].use):
            events += switches.press(self.switches, before, player.angle, clock)
        sectors = np.empty(len(self.seen.heights), SECTOR)
        sectors["floor"], sectors["ceiling"] = self.seen.heights["floor"] + 0.0, self.seen.heights["ceiling"] + 0.0
        sectors["light"] = self._lights.at(clock)
        tables, decor = (Table(self.actors.actors, Actor), Table(sectors, Sector)), (before or self.level).decor
        scrolled = after_tic(self.level, before.sectors.columns, before.scrolled) if before else {}
        happened = tuple(self.switches), (*events, *printed)
        return self._completed(
            WorldState(self.level, tic, clock, None, player, *tables, *happened, decor=decor, scrolled=scrolled)
        )

    def _completed(self, state: WorldState) -> WorldState:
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
