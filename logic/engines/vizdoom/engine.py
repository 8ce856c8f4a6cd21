"""The engine that runs ViZDoom, with saves that are exact.

ViZDoom's own saves lose two tics, so a save holds the seed and the inputs, which are replayed. Most of the replay is
undrawn, which is far quicker but shows the trackers nothing, so their ids and estimates are saved too. `bob.py` says
how much of the end is drawn, and why.
"""

import copy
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
from logic.engines.vizdoom.bob import BobHistory
from logic.engines.vizdoom.deaths import Deaths
from logic.engines.vizdoom.inventory import Inventory, carrying_commands
from logic.engines.vizdoom.log import InputLog, refuse_harmful
from logic.engines.vizdoom.messages import Message
from logic.engines.vizdoom.process import Process
from logic.engines.vizdoom.tracker import Tracker
from logic.engines.vizdoom.weapon import WeaponEstimate
from logic.io.errors import UserError
from logic.rules.loader import RulesFile, load_rules
from logic.rules.schema import Rules
from logic.wad.art import Art
from logic.wad.level import Level
from logic.wad.stack import WadStack
from logic.wad.unread import phrases
from logic.world.action import Action
from logic.world.decor import Decor, is_decor
from logic.world.edits import Edit
from logic.world.state import AMMO, SECTOR, Actor, Event, Player, Sector, Table, WorldState

WARM_UP_TICS = 15  # ViZDoom ignores the player at first, and then the weapon is still rising
_UNSETTLED_TICS = 700  # drawn at the end of a save that does not say when the weapon's bob last settled
_ARMING = ["buddha", "give chaingun", "give ammo", "use chaingun"]


class VizdoomEngine(Tracker):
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
        super().__init__(wads, art, level)
        self.skill, self.seed, self.setup = skill, seed, list(setup)
        self.log = InputLog()
        self._next_commands: tuple[str, ...] = ()
        self._new_process = partial(Process, wads, level.name, skill, seed, show_weapon, level.borrowed_start, demo)
        self._is_closed = self._needs_new_process = self._is_kept_alive = False
        self._start_process()
        with closed_on_error(self):
            self.begin(WARM_UP_TICS + 1, self._early_notices, setup)

    @property
    def rules(self) -> Rules:
        return load_rules(RulesFile())

    @property
    def ignored(self) -> Sequence[str]:
        return [*self.level.unread.undrawn, *phrases(self.definitions.unread)]

    @property
    def inherited(self) -> dict[str, float]:
        return {}

    def chosen_map(self) -> str:
        return ""

    def written(self, text: str) -> str:
        return text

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
            engine.state = engine.completed(engine.state)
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
        sent = (*commands, *self.questions())
        self.process.advance(action, sent)
        self.follow(action, self.log[-1][0] if self.log else Action(), commands)
        self.log.append((action, sent))
