"""Follows ViZDoom's objects from tic to tic, giving each an id of our own and an animation frame."""

import numpy as np
from numpy.typing import NDArray

from logic.engines.vizdoom.observation import Observation
from logic.engines.vizdoom.silhouettes import score_frames
from logic.wad.art import Art
from logic.wad.mod.actors import FOREVER, HIDDEN, Definitions, Kind
from logic.world.camera import Camera
from logic.world.state import ACTOR, UNKNOWN_HEALTH, Guise

ESTIMATE = np.dtype(
    [
        ("engine_id", "i4"),
        ("name", "S40"),  # as ViZDoom last gave it
        ("step", "i4"),
        ("tics_left", "i4"),
        ("resting", "i4"),  # the step to take when it first moves, or HIDDEN once it has
        ("impact", "i4"),  # the step to take when it stops flying, or HIDDEN
    ]
)
_CORPSE = "dead"  # ViZDoom puts it before the name of an actor that has died
_USUAL = Guise()


class ActorTracker:
    """Keeps the table of actors, and an estimate of where each is in its animation.

    After the definitions' steps comes one for each frame of the art, for an actor that no definition explains.
    """

    def __init__(self, definitions: Definitions, art: Art) -> None:
        self._definitions, self._art = definitions, art
        loose = art.frame_names[1:]
        self._loose = np.arange(len(loose)) + len(definitions.steps)
        self._sprites, self._next = np.append(definitions.sprites, loose), np.append(definitions.next, self._loose)
        self._tics = np.append(definitions.tics, np.full(len(loose), FOREVER))
        self._bright = np.append(definitions.bright, np.zeros(len(loose), bool))
        self._frames = art.frames(self._sprites)
        self._looks: dict[bytes, tuple[float, Guise]] = {}  # by kind: its scale and its guise
        self._candidates: dict[tuple[bytes, bool], NDArray[np.int64]] = {}
        self.actors = np.zeros(0, ACTOR)
        self.estimates = np.zeros(0, ESTIMATE)
        self.next_id = 1

    def update(
        self, objects: NDArray[np.void], seen: Observation, camera: Camera, tics: int = 1
    ) -> tuple[NDArray[np.void], NDArray[np.void]]:
        """Moves on by `tics`, and returns the actors that have left the world, and those that have died in it."""
        objects, gone = self._pair_up(objects)
        known, was_alive = len(self.actors), self.actors["alive"].copy()
        self._animate(objects[:known])
        if len(objects) > known:
            self._add(objects[known:])
            for _ in range(tics - 1):
                self._count_down()
        for name in ("x", "y", "z", "angle", "sector"):
            self.actors[name] = objects[name]
        self._match_silhouettes(seen, camera)
        self.actors["sprite"] = self._sprites[self.estimates["step"]]
        self.actors["bright"] = self._bright[self.estimates["step"]]
        return gone, self.actors.take(np.flatnonzero(was_alive & ~self.actors["alive"][:known]))

    def restore(self, actors: NDArray[np.void], estimates: NDArray[np.void], next_id: int) -> None:
        """Another release may have numbered the steps otherwise, so each is checked against the actor's sprite."""
        self.actors, self.estimates, self.next_id = actors.astype(ACTOR), estimates.astype(ESTIMATE), next_id
        for row, (actor, estimate) in enumerate(zip(self.actors, self.estimates, strict=True)):
            labels, step = self._kind(row).labels, estimate["step"]
            if not (0 <= step < len(self._sprites) and self._sprites[step] == actor["sprite"]):
                alike = np.flatnonzero(self._sprites == actor["sprite"])
                estimate["step"] = alike[abs(alike - step).argmin()] if len(alike) else HIDDEN
            for cue, label in (("resting", "see"), ("impact", "death")):
                estimate[cue] = labels.get(label, HIDDEN) if estimate[cue] != HIDDEN else HIDDEN

    def looks(self) -> tuple[dict[str, float], dict[str, Guise]]:
        """The scales and the guises of the kinds that are in the world, where they are not the usual."""
        looks = {kind.decode("latin-1"): self._look(kind) for kind in sorted(set(self.actors["kind"].tolist()))}
        scales = {kind: scale for kind, (scale, _) in looks.items() if scale != 1}
        return scales, {kind: guise for kind, (_, guise) in looks.items() if guise is not _USUAL}

    def _look(self, name: bytes) -> tuple[float, Guise]:
        if name not in self._looks:
            kind = self._definitions.kind(name.decode("latin-1"))
            self._looks[name] = kind.scale, _USUAL if kind.guise == _USUAL else kind.guise
        return self._looks[name]

    def _pair_up(self, objects: NDArray[np.void]) -> tuple[NDArray[np.void], NDArray[np.void]]:
        """Drops the actors that are gone, and orders the objects like those that stay, with new ones last."""
        order = np.argsort(objects["id"], kind="stable")
        ids = np.append(objects["id"][order], -1)
        places = np.searchsorted(ids[:-1], self.estimates["engine_id"])
        stays = ids[places] == self.estimates["engine_id"]
        old = order[places[stays]]
        is_new = np.ones(len(objects), bool)
        is_new[old] = False
        # take() copies whole records, where indexing copies them field by field. It also keeps earlier states intact.
        gone, kept = self.actors.take(np.flatnonzero(~stays)), np.flatnonzero(stays)
        self.actors, self.estimates = self.actors.take(kept), self.estimates.take(kept)
        return objects.take(np.concatenate([old, np.flatnonzero(is_new)])), gone

    def _add(self, objects: NDArray[np.void]) -> None:
        actors, estimates = np.zeros(len(objects), ACTOR), np.zeros(len(objects), ESTIMATE)
        for actor, estimate, name in zip(actors, estimates, objects["name"], strict=True):
            kind, is_corpse = self._identify(name.decode("latin-1").lower())
            labels = {} if kind.is_invisible else kind.labels
            actor["kind"], actor["style"], actor["alive"] = kind.name.encode("latin-1"), kind.style, not is_corpse
            actor["monster"], actor["pickup"] = kind.is_monster, kind.is_a("inventory")
            estimate["step"] = labels.get("death" if is_corpse and kind.is_monster else "spawn", HIDDEN)
            estimate["resting"] = labels.get("see", HIDDEN)
            estimate["impact"] = labels.get("death", HIDDEN) if "missile" in kind.properties else HIDDEN
        actors["id"], actors["health"] = self.next_id + np.arange(len(objects)), UNKNOWN_HEALTH
        estimates["engine_id"], estimates["name"] = objects["id"], objects["name"]
        estimates["tics_left"] = self._tics[estimates["step"]]
        self.next_id += len(objects)
        self.actors, self.estimates = np.concatenate([self.actors, actors]), np.concatenate([self.estimates, estimates])

    def _identify(self, name: str) -> tuple[Kind, bool]:
        """Its kind, and whether it is a corpse. A mod's living monster can have any name, such as DeadEye."""
        kinds, living = self._definitions.kinds, name.removeprefix(_CORPSE)
        if name not in kinds and living in kinds:
            return kinds[living], True
        kind = self._definitions.kind(name)
        return kind, name != living and "shootable" not in kind.properties

    def _count_down(self) -> None:
        step, left = self.estimates["step"], self.estimates["tics_left"]
        left -= left > 0
        for _ in range(4):  # steps of no duration are passed at once
            if not (due := np.flatnonzero(left == 0)).size:
                break
            step[due] = self._next[step[due]]
            left[due] = self._tics[step[due]]

    def _animate(self, objects: NDArray[np.void]) -> None:
        """Estimates each frame from the kind's timings and from what the actor is seen to do."""
        self._count_down()
        estimates = self.estimates
        moved = (objects["x"] != self.actors["x"]) | (objects["y"] != self.actors["y"])
        stopped = (objects["velocity_x"] == 0) & (objects["velocity_y"] == 0) & (objects["velocity_z"] == 0)
        for cue, happened in (("resting", moved & self.actors["alive"]), ("impact", stopped)):
            for row in np.flatnonzero(happened & (estimates[cue] != HIDDEN)).tolist():
                self._go_to(row, estimates[cue][row])
                estimates[cue][row] = HIDDEN
        for row in np.flatnonzero(objects["name"] != estimates["name"]).tolist():
            name, old = objects["name"][row], bytes(estimates["name"][row])
            estimates["name"][row], alive = name, name.lower() != (_CORPSE.encode() + old.lower())[:40]
            self.actors["alive"][row] = alive
            self._go_to(row, self._kind(row).labels.get("raise" if alive else "death", estimates["step"][row]))

    def _match_silhouettes(self, seen: Observation, camera: Camera) -> None:
        rows = dict(zip(self.estimates["engine_id"].tolist(), range(len(self.estimates)), strict=True))
        if not score_frames.signatures:  # it compiles now, and not in play when a monster first comes into view
            self._score(seen, 0, camera, (0.0, 0.0, 0.0, 0.0, 1.0, 1.0), np.zeros(0, np.int64))
        for value, engine_id in seen.labels.tolist():
            row = rows.get(engine_id)
            if row is None:
                continue
            actor, current, steps = self.actors[row], self.estimates["step"][row], self._possible_steps(row)
            if len(steps) == 1 and self._frames[current]:
                continue
            # Of frames that fit equally well, the estimate wins, and then the one that follows it.
            steps = np.concatenate([[current, self._next[current]], steps if len(steps) else self._loose])
            scale, guise = self._look(actor["kind"])
            pose = actor["x"], actor["y"], actor["z"], actor["angle"], scale * guise.width, scale
            scores = self._score(seen, value, camera, pose, steps)
            scores[self._frames[steps] == 0] = -np.inf  # ViZDoom has drawn something
            if (best := steps[scores.argmax()]) != current:
                self._go_to(row, best)

    def _score(self, seen: Observation, value: int, camera: Camera, pose: tuple, steps: NDArray) -> NDArray[np.float64]:
        art, frames = self._art, self._frames[steps]
        return score_frames(
            seen.silhouettes, value, camera, pose, frames, art.views, art.shapes, art.scales, art.opaque
        )

    def _possible_steps(self, row: int) -> NDArray[np.int64]:
        key = (self.actors["kind"][row], bool(self.actors["alive"][row]))
        if key not in self._candidates:
            kind = self._kind(row)
            living, dying = kind.labels_of(dying=False), kind.labels_of(dying=True)
            if kind.is_a("inventory"):
                labels = ["spawn"]  # a weapon's others are for the player's hands
            elif key[1]:
                labels = living if kind.is_monster else living + dying  # ViZDoom tells only of a monster's death
            else:
                labels = ["spawn"] if kind.name.startswith(_CORPSE) and not kind.is_monster else dying
            steps = [step for step in reversed(self._definitions.visible_steps(kind, labels)) if self._frames[step]]
            self._candidates[key] = np.array(sorted({self._frames[step]: step for step in steps}.values()), np.int64)
        return self._candidates[key]

    def _kind(self, row: int) -> Kind:
        return self._definitions.kind(self.actors["kind"][row].decode("latin-1"))

    def _go_to(self, row: int, step: int) -> None:
        self.estimates["step"][row], self.estimates["tics_left"][row] = step, self._tics[step]
