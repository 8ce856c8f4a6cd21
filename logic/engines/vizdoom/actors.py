"""Follows ViZDoom's objects from tic to tic, giving each an id of our own and an animation frame."""

import numpy as np
from numpy.typing import NDArray

from logic.engines.vizdoom.definitions import HIDDEN, Definitions, Kind
from logic.engines.vizdoom.observation import Observation
from logic.engines.vizdoom.silhouettes import score_frames
from logic.wad.art import Art
from logic.world.camera import Camera
from logic.world.state import ACTOR, UNKNOWN_HEALTH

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
_LIVING = ("spawn", "see", "missile", "melee", "pain", "heal", "raise")
_DYING = ("death", "xdeath", "crush")
_CORPSE = b"Dead"


class ActorTracker:
    """Keeps the table of actors, and an estimate of where each is in its animation."""

    def __init__(self, definitions: Definitions, art: Art) -> None:
        self._definitions, self._art = definitions, art
        self._frames = art.frames(definitions.sprites)
        self._candidates: dict[tuple[bytes, bool], NDArray[np.int64]] = {}
        self.actors = np.zeros(0, ACTOR)
        self.estimates = np.zeros(0, ESTIMATE)
        self.next_id = 1

    def update(self, objects: NDArray[np.void], seen: Observation, camera: Camera, tics: int = 1) -> NDArray[np.void]:
        """Moves on by `tics`, and returns the actors that have left the world."""
        objects, gone = self._pair_up(objects)
        known = len(self.actors)
        self._animate(objects[:known])
        if len(objects) > known:
            self._add(objects[known:])
            for _ in range(tics - 1):
                self._count_down()
        for name in ("x", "y", "z", "angle", "sector"):
            self.actors[name] = objects[name]
        self._match_silhouettes(seen, camera)
        self.actors["sprite"] = self._definitions.sprites[self.estimates["step"]]
        self.actors["bright"] = self._definitions.bright[self.estimates["step"]]
        return gone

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
            kind = self._definitions.kind(name.decode("latin-1").lower())
            actor["kind"], actor["style"], actor["alive"] = kind.name, kind.style, not name.startswith(_CORPSE)
            actor["monster"], actor["pickup"] = "monster" in kind.properties, "inventory" in kind.ancestors
            estimate["step"] = kind.labels.get("spawn", HIDDEN)
            estimate["resting"] = kind.labels.get("see", HIDDEN)
            estimate["impact"] = kind.labels.get("death", HIDDEN) if "projectile" in kind.properties else HIDDEN
        actors["id"], actors["health"] = self.next_id + np.arange(len(objects)), UNKNOWN_HEALTH
        estimates["engine_id"], estimates["name"] = objects["id"], objects["name"]
        estimates["tics_left"] = self._definitions.tics[estimates["step"]]
        self.next_id += len(objects)
        self.actors, self.estimates = np.concatenate([self.actors, actors]), np.concatenate([self.estimates, estimates])

    def _count_down(self) -> None:
        step, left = self.estimates["step"], self.estimates["tics_left"]
        left -= left > 0
        for _ in range(4):  # steps of no duration are passed at once
            if not (due := np.flatnonzero(left == 0)).size:
                break
            step[due] = self._definitions.next[step[due]]
            left[due] = self._definitions.tics[step[due]]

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
            name = estimates["name"][row] = objects["name"][row]
            alive = self.actors["alive"][row] = not name.startswith(_CORPSE)
            self._go_to(row, self._kind(row).labels.get("raise" if alive else "death", estimates["step"][row]))

    def _match_silhouettes(self, seen: Observation, camera: Camera) -> None:
        rows = dict(zip(self.estimates["engine_id"].tolist(), range(len(self.estimates)), strict=True))
        if not score_frames.signatures:  # it compiles now, and not in play when a monster first comes into view
            self._score(seen, 0, camera, (0.0, 0.0, 0.0, 0.0), np.zeros(0, np.int64))
        for value, engine_id in seen.labels.tolist():
            row = rows.get(engine_id)
            if row is None or len(steps := self._possible_steps(row)) < 2:
                continue
            actor, current = self.actors[row], self.estimates["step"][row]
            # Of frames that fit equally well, the estimate wins, and then the one that follows it.
            steps = np.concatenate([[current, self._definitions.next[current]], steps])
            scores = self._score(seen, value, camera, (actor["x"], actor["y"], actor["z"], actor["angle"]), steps)
            scores[steps == HIDDEN] = -np.inf
            if (best := steps[scores.argmax()]) != current:
                self._go_to(row, best)

    def _score(
        self, seen: Observation, value: int, camera: Camera, pose: tuple[float, float, float, float], steps: NDArray
    ) -> NDArray[np.float64]:
        art, frames = self._art, self._frames[steps]
        return score_frames(seen.silhouettes, value, camera, pose, frames, art.views, art.shapes, art.opaque)

    def _possible_steps(self, row: int) -> NDArray[np.int64]:
        key = (self.actors["kind"][row], bool(self.actors["alive"][row]))
        if key not in self._candidates:
            kind = self._kind(row)
            labels: tuple[str, ...]
            if key[1]:
                labels = _LIVING if "monster" in kind.properties else _LIVING + _DYING
            else:
                labels = ("spawn",) if kind.name.startswith("dead") else _DYING
            steps = reversed(self._definitions.visible_steps(kind, labels))
            self._candidates[key] = np.array(sorted({self._frames[step]: step for step in steps}.values()), np.int64)
        return self._candidates[key]

    def _kind(self, row: int) -> Kind:
        return self._definitions.kind(self.actors["kind"][row].decode("latin-1"))

    def _go_to(self, row: int, step: int) -> None:
        self.estimates["step"][row], self.estimates["tics_left"][row] = step, self._definitions.tics[step]
