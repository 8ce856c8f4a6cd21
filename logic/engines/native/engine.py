"""The native engine: one `Action` in, one `WorldState` out."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import cycle
from typing import Any, NoReturn, Self

from logic.engines.engine import NATIVE
from logic.engines.native.carrying import carry_over
from logic.engines.native.display import Display
from logic.engines.native.editing import Editor
from logic.engines.native.forces import blow, carry, run_conveyors
from logic.engines.native.frame_actions import FRAME_ACTIONS
from logic.engines.native.lights import run_lamps
from logic.engines.native.lines import release_switches
from logic.engines.native.monsters import hover, respawn_dead
from logic.engines.native.motion import move, step_to
from logic.engines.native.movers import run_movers
from logic.engines.native.pickups import take_items
from logic.engines.native.player import feel_floor, notice_sector, steer
from logic.engines.native.populate import populate, unsupported
from logic.engines.native.pushing import move_pushables
from logic.engines.native.saving import export_world, restore_world
from logic.engines.native.state_builder import StateBuilder
from logic.engines.native.things import NOBODY, PLAYER, Thing
from logic.engines.native.triggers import Triggers, TriggerState
from logic.engines.native.world import World
from logic.engines.scores import Count, Standing, Tally, tally_level
from logic.io.errors import UserError
from logic.rules.loader import RulesFile, load_rules
from logic.rules.schema import PLAYER_KIND, Rules
from logic.wad.art import Art
from logic.wad.level import Level
from logic.wad.stack import WadStack
from logic.world.action import Action
from logic.world.decor import Decor, is_decor
from logic.world.edits import Edit
from logic.world.state import AMMO, Event, Player, WorldState

_NEIGHBOURS = (64, 0), (0, 64), (-64, 0), (0, -64)


class NativeEngine:
    """Plays one level from its start. `carried` is the player who left the level before."""

    name = NATIVE
    state: WorldState

    def __init__(
        self,
        art: Art,
        level: Level,
        skill: int = 3,
        seed: int = 0,
        rules: RulesFile | None = None,
        carried: Player | None = None,
        inherited: Mapping[str, float] | None = None,
    ) -> None:
        self._open(art, level, skill, seed, rules or RulesFile())
        world = self.world
        world.inherited = {name: value for name, value in (inherited or {}).items() if name in world.rules.game.lasting}
        world.variables |= world.inherited
        populate(world, skill, carried)
        self._attach()
        world.emit("start")
        world.clock = 1
        feel_floor(world)  # under ViZDoom the level's very first tic hurts too
        for _ in range(world.rules.world.warm_up_tics):
            play_tic(world, Action())
        self._finish_tic()

    @property
    def rules(self) -> Rules:
        return self.world.rules

    @property
    def ignored(self) -> list[str]:
        return unsupported(self.world)

    @property
    def inherited(self) -> Mapping[str, float]:
        return self.world.inherited

    def chosen_map(self) -> str:
        chapter = self.rules.maps.get(self.level.name.lower())
        return self.world.next_map or (chapter.next if chapter and not self.world.secret_exit else "")

    def written(self, text: str) -> str:
        return self._display.written(text)

    def step(self, action: Action) -> WorldState:
        """Once there is an outcome, the world stands still."""
        if not self.world.outcome:
            self.world.tic += 1
            play_tic(self.world, action)
            self._finish_tic()
        return self.state

    def edit(self, edits: Sequence[Edit]) -> None:
        """Makes all of the edits or none. Their events, and the triggers that those fire, belong to the next tic."""
        if self.world.outcome and edits and all(map(is_decor, edits)):
            self.redecorate(self.state.decor.after(edits, self.level.sizes))
            return
        if self.world.outcome:
            raise UserError(f"The player has {self.world.outcome}, so the world stands still. Restart or restore it.")
        for edit in edits:
            self._editor.check(edit)
        before = self.export() if len(edits) > 1 or any(edit.count for edit in edits) else None
        try:
            for edit in edits:
                self._editor.make(edit)
        except UserError:
            if before:
                self._restore(self.world.art, self.level, before)
            raise
        self.refresh()

    def refresh(self) -> None:
        """Makes `state` show what has been changed in `world`."""
        self.state = self._builder.state(self.state.events)

    def redecorate(self, decor: Decor) -> None:
        self.world.decor, self.state = decor, replace(self.state, decor=decor)

    def editable_world(self) -> World:
        return self.world

    def reference_frame(self) -> NoReturn:
        raise UserError('The engine "native" has no picture of its own. Only "vizdoom" has a reference frame.')

    def took_secret_exit(self) -> bool:
        return self.world.secret_exit

    def tally(self) -> Tally:
        """Whatever has been spawned or removed counts, or has ceased to."""
        world, kinds = self.world, [thing.kind for thing in self.world.things.values() if not thing.dead]
        monsters, items = (
            sum(kind.monster for kind in kinds),
            sum(bool(kind.gives and kind.gives.counted) for kind in kinds),
        )
        secrets = tally_level(self.level, self.skill, (), (0, 0, world.secrets)).secrets
        return Tally(Count(world.kills, world.kills + monsters), Count(world.items, world.items + items), secrets)

    def standing(self) -> Standing:
        player, world = self.state.player, self.world
        counters = player.health, player.armor, tuple(player.ammo[name] for name in AMMO)
        return Standing(
            player.x, player.y, player.angle, world.outcome, *counters, world.hits, world.kills, world.secrets
        )

    def keep_alive(self) -> None:
        self.world.player.health = 999

    def stage_fight(self, monsters: Sequence[str]) -> None:
        if self.world.outcome:
            return
        armed = {"health": 999, "weapons.chaingun": True, "ammo.bullets": 200, "weapon": 4}
        edits = [Edit(set=f"player.{path}", to=value) for path, value in armed.items()]
        player = self.state.player
        for kind, (dx, dy) in zip(monsters, cycle(_NEIGHBOURS)):
            if self.world.terrain.sector_at(player.x + dx, player.y + dy):
                edits.append(Edit(spawn=kind, x=player.x + dx, y=player.y + dy))
        self.edit(edits)

    def restarted(self, wads: WadStack, art: Art, level: Level, rules_file: RulesFile | None) -> "NativeEngine":
        engine = NativeEngine(art, level, self.skill, self.seed, rules_file, None, self.inherited)
        if not self.state.outcome:
            carry_over(self.world, engine.world)
            engine.refresh()
        return engine

    def export(self) -> dict[str, Any]:
        """Returns only values that JSON can hold."""
        return {
            "engine": NATIVE,
            "map": self.level.name,
            "skill": self.skill,
            "seed": self.seed,
            "rules": asdict(self.rules_file),
            "world": export_world(self.world),
            "triggers": [[number, asdict(watch)] for number, watch in self._triggers.watches.items()],
            "events": [event.to_dict() for event in self.state.events],
            "coming_events": [event.to_dict() for event in self.world.events],
        }

    @classmethod
    def restored(cls, art: Art, level: Level, saved: dict[str, Any]) -> Self:
        engine = cls.__new__(cls)
        engine._restore(art, level, saved)
        return engine

    def close(self) -> None:
        """Does nothing, since this engine holds nothing outside the process."""

    def _open(self, art: Art, level: Level, skill: int, seed: int, rules: RulesFile) -> None:
        self.level, self.skill, self.seed, self.rules_file = level, skill, seed, rules
        self.world = World(level, art, load_rules(rules), skill, seed, FRAME_ACTIONS)

    def _attach(self) -> None:
        self._editor = Editor(self.world)
        self._display = Display(self.world, self._editor, self.rules_file.name)
        self._builder = StateBuilder(self.world, self._display)
        self._triggers = Triggers(self.world, self._editor, self.rules_file.name)

    def _restore(self, art: Art, level: Level, saved: dict[str, Any]) -> None:
        self._open(art, level, saved["skill"], saved["seed"], RulesFile(**saved["rules"]))
        restore_world(self.world, saved["world"])
        self._attach()
        self._triggers.watches |= {number: TriggerState(**watch) for number, watch in saved["triggers"]}
        self.world.events = [Event(**event) for event in saved["coming_events"]]
        self.state = self._builder.state(tuple(Event(**event) for event in saved["events"]))

    def _finish_tic(self) -> None:
        self._triggers.run()
        events, self.world.events = tuple(self.world.events), []
        self.world.hits += sum(each.type == "hurt" and each.text == PLAYER_KIND != each.kind for each in events)
        self.state = self._builder.state(events)


def play_tic(world: World, action: Action) -> None:
    """Plays one tic, except for its triggers."""
    world.clock += 1
    steer(world, action)
    if world.level.forces.conveyors or world.level.controls:
        run_conveyors(world)
        _convey(world)
    first_new = world.next_id
    _run_things(world, list(world.things.values()))
    _run_things(world, [world.things[each] for each in range(first_new, world.next_id) if each in world.things])
    if world.level.forces.blows:
        blow(world)
    run_movers(world)
    run_lamps(world)
    release_switches(world)
    respawn_dead(world)
    notice_sector(world)


def _convey(world: World) -> None:
    for thing in list(world.things.values()):
        if any(step := carry(world, thing)) and not thing.gone:
            step_to(world, thing, thing.x + step[0], thing.y + step[1])


def _run_things(world: World, things: list[Thing]) -> None:
    pushed = []
    for thing in things:
        if thing.gone:
            continue
        was_moving = thing.vx or thing.vy
        if was_moving or thing.vz or thing.perched or (thing.z != thing.floor and not thing.flies):
            if thing.kind.pushable and was_moving:
                pushed.append(thing)
            move(world, thing)
            if thing.gone:
                continue
        if thing.id == PLAYER:
            if thing.health and was_moving:
                take_items(world)
        elif thing.flies and thing.target != NOBODY and thing.shootable and thing.kind.speed:
            hover(world, thing)
        if thing.tics > 0:
            thing.tics -= 1
            if not thing.tics:
                world.show(thing, thing.frame.next)
    if pushed := [thing for thing in pushed if not thing.gone]:
        move_pushables(world, pushed)
