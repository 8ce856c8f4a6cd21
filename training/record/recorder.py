"""`record`: plays ViZDoom on all cores and keeps what it drew."""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import psutil

from logic.play.explorer import Explorer
from logic.tracker.engine import VizdoomEngine
from logic.world.action import Action
from logic.world.art import Art
from logic.world.errors import UserError
from logic.world.files import make_folder, replacing
from logic.world.level import read_level
from logic.world.limits import check_skill
from logic.world.pictures import Picture
from logic.world.wad import Wad, WadStack, bundled_file
from training.held_out import trainable_maps
from training.parallel import run_all
from training.record.director import Director
from training.record.episode import Tic, write_episode
from training.record.gallery import VIEWPOINT, build_gallery, distinct_pictures

GALLERY = "gallery"
POLICIES = ("explorer", "ppo", "random", "human")
AGENT_FILE = "agent.safetensors"


@dataclass(frozen=True)
class Take:
    """One episode to record."""

    path: Path
    wad: Path | None
    iwad: Path
    map: str
    policy: str
    seed: int = 0
    skill: int = 3
    tics: int = 0
    actions: Sequence[Action] = ()
    agent: Path | None = None


def record(
    out: Path,
    wad: Path | None = None,
    iwad: Path | None = None,
    maps: Sequence[str] = (),
    episodes: int = 2,
    tics: int = 840,
    seed: int = 0,
    skill: int = 3,
    gallery: bool = True,
    actions: Sequence[Action] = (),
    workers: int | None = None,
    policy: str = "explorer",
    agent: Path | None = None,
    train_steps: int = 0,
) -> int:
    """Records `episodes` on each map, and returns the frames written. Episodes that `out` already has are kept.

    With `train_steps`, a new agent is trained instead, and as many episodes are taken from along the way.
    """
    wads, skill = WadStack(wad, iwad), check_skill(skill)
    names, policy = _choose_maps(wads, maps), _choose_policy(policy, actions, agent, train_steps)
    player = _identify(policy, agent) if not train_steps else ""
    make_folder(out)
    _clear_abandoned(out)
    takes, frames = _gallery_takes(out, wads) if gallery else [], 0
    like = Take(out, wad, wads.iwad.path, names[0], policy, seed, skill, tics, actions, agent)
    if policy == "human":
        from training.record.by_hand import record_by_hand

        frames = record_by_hand(out, wad, iwad, names, skill, seed)
    elif train_steps:
        frames = _record_training(like, wads, names, train_steps, episodes * len(names))
    else:
        for name, number in itertools.product(names, range(episodes)):
            recipe = f"{wads.checksums[-1]} {name} {seed} {number}"
            digest = zlib.crc32(f"{recipe} {skill} {tics} {list(actions)}{player}".encode())
            path = out / f"{name.lower()}-{number}-{digest:08x}.h5"
            takes.append(replace(like, path=path, map=name, seed=zlib.crc32(recipe.encode())))
    return frames + sum(run_all(_record_take, [take for take in takes if not take.path.exists()], "recording", workers))


def _choose_policy(policy: str, actions: Sequence[Action], agent: Path | None, train_steps: int) -> str:
    if (policy := policy.strip().lower()) not in POLICIES:
        raise UserError(f"There is no policy {policy!r}. Choose from: {', '.join(POLICIES)}.")
    if actions and policy != "explorer":
        raise UserError(f"--actions says what to play, so it cannot go with --policy {policy}.")
    if ((agent or train_steps) and policy != "ppo") or (agent and train_steps):
        raise UserError("--policy ppo takes either --agent, to play one, or --train-steps, to train one.")
    return "script" if actions else policy


def _identify(policy: str, agent: Path | None) -> str:
    """What sets one policy's episodes apart from another's in the same folder."""
    if policy != "ppo":
        return policy * (policy == "random")
    from training.agent.brain import SHIPPED, Brain

    Brain.load(agent)
    return str(zlib.crc32((agent or SHIPPED).read_bytes()))


def _record_training(like: Take, wads: WadStack, maps: list[str], steps: int, episodes: int) -> int:
    """Evenly spaced episodes are played again under the tracker, so the data runs from clumsy to skilled."""
    from training.agent.ppo import train_agent

    lengths: list[int] = []

    def finished(outing: Any, trained: int) -> None:
        if trained >= steps * len(lengths) / episodes and len(lengths) < episodes:
            path = like.path / f"ppo-{like.seed}-{trained:09}-{outing.map.lower()}-{outing.seed:08x}.h5"
            take = replace(like, path=path, map=outing.map, seed=outing.seed, actions=outing.actions[: like.tics])
            lengths.append(0 if path.exists() else _record_take(take))

    train_agent(like.path / AGENT_FILE, wads, maps, steps, like.seed, like.skill, finished)
    return sum(lengths)


def _clear_abandoned(out: Path) -> None:
    """A worker that was killed leaves its episode under a temporary name, which holds its process id."""
    for path in out.glob(".*.partial.h5"):
        if (owner := path.name.split(".")[-3]).isdecimal() and not psutil.pid_exists(int(owner)):
            path.unlink()


def record_gallery(out: Path, wads: WadStack, pictures: list[Picture], workers: int | None = None) -> None:
    """Of these pictures alone, in full light."""
    (path := out / "gallery.wad").write_bytes(build_gallery(pictures, dim_booths=False, wads=wads))
    run_all(_record_take, _takes_of(path, bundled_file("freedoom2.wad")), "recording", workers)


def _choose_maps(wads: WadStack, asked: Sequence[str]) -> list[str]:
    found = [wads.find_map(name) for name in asked]
    for name, wad in found:
        if name not in trainable_maps(wad):
            raise UserError(f"{name} is held out for evaluation, so it is never recorded for training.")
    first = wads.find_map(None)[1]
    if not (names := list(dict.fromkeys(name for name, _ in found)) or trainable_maps(first)):
        raise UserError(f"{first.path}: all its maps are held out for evaluation, so none is recorded for training.")
    return names


def _gallery_takes(out: Path, wads: WadStack) -> list[Take]:
    """Freedoom 1's own art hangs in the gallery too, so that its maps can be drawn without being trained on."""
    path = out / f"gallery-{wads.wads[-1].sha256[:8]}.wad"
    if not path.exists():
        pictures = distinct_pictures(wads)
        if wads.wads[-1].path.name == "freedoom2.wad":
            pictures |= distinct_pictures(WadStack(iwad="freedoom1.wad"))
        with replacing(path) as temporary:
            temporary.write_bytes(build_gallery(list(pictures.values()), wads=wads))
    return _takes_of(path, wads.iwad.path)


def _takes_of(gallery: Path, iwad: Path) -> list[Take]:
    names = {name: f"{gallery.stem}-{name.lower()}.h5" for name in Wad(gallery).maps}
    return [Take(gallery.with_name(file), gallery, iwad, name, GALLERY) for name, file in names.items()]


@lru_cache(1)
def _load(wad: Path | None, iwad: Path) -> tuple[WadStack, Art]:
    wads = WadStack(wad, iwad)
    return wads, Art(wads)


def _record_take(take: Take) -> int:
    wads, art = _load(take.wad, take.iwad)
    level = read_level(wads, take.map)
    with closing(VizdoomEngine(wads, art, level, take.skill, take.seed, show_weapon=take.policy != GALLERY)) as engine:
        about: dict[str, str | int] = {"policy": take.policy, "seed": take.seed, "skill": take.skill}
        return write_episode(take.path, wads, about, _play(engine, take))


def _play(engine: VizdoomEngine, take: Take) -> Iterator[Tic]:
    for action, commands in _moves(engine, take):
        if engine.step(action, commands).outcome:
            return
        yield action, engine.state, engine.reference_frame()


def _moves(engine: VizdoomEngine, take: Take) -> Iterator[tuple[Action, list[str]]]:
    if take.policy == GALLERY:
        things = engine.level.things
        for spot in things[things["type"] == VIEWPOINT]:
            engine.step(Action(), [f"warp {spot['x']:.0f} {spot['y']:.0f}"])  # the eye is on the floor for this tic
            yield Action(), []
    elif take.actions:
        yield from ((action, []) for action in take.actions)
    elif take.policy != "explorer":
        from training.agent.brain import Brain
        from training.agent.playing import Agent

        agent = Agent(engine, Brain.load(take.agent) if take.policy == "ppo" else None, take.seed)
        yield from ((action, []) for action in itertools.islice(agent.actions(engine.reference_frame), take.tics))
    else:
        explorer, director = Explorer(take.seed), Director(take.seed + 1)
        yield from ((explorer.act(engine.state), director.commands(engine.state)) for _ in range(take.tics))
