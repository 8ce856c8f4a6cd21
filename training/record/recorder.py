"""`record`: plays ViZDoom on all cores and keeps what it drew."""

import hashlib
import itertools
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import psutil

from logic.bots.explorer import Explorer
from logic.bots.tourist import Tourist
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.io.errors import UserError
from logic.io.files import make_folder, replacing
from logic.io.limits import check_skill
from logic.io.outputs import check_output_file
from logic.rules.loader import RulesFile, load_rules
from logic.wad.art import Art
from logic.wad.level import read_level
from logic.wad.pictures import Picture
from logic.wad.stack import Wad, WadStack, bundled_file
from logic.world.action import Action
from training.held_out import trainable_maps
from training.parallel import run_all
from training.record.console_events import ConsoleEvents, HomeEvents
from training.record.episode import Episode, Tic, write_episode
from training.record.folder import AGENT_FILE, check_recordings_folder, file_stem
from training.record.gallery import VIEWPOINT, build_gallery, distinct_pictures

GALLERY = "gallery"
POLICIES = ("explorer", "tourist", "ppo", "random", "human")


@dataclass(frozen=True)
class EpisodeSpec:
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
    plain: bool = False  # the explorer or the tourist gets no help from the console
    checksums: tuple[str, ...] = ()  # of the IWAD and the add-on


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
    plain: bool = False,
    overwrite: bool = False,
) -> int:
    """Records `episodes` on each map, and returns the frames written. Episodes that `out` already has are kept.

    With `train_steps`, a new agent is trained instead, and as many episodes are taken from along the way. With `plain`,
    the explorer or the tourist is never moved, healed or handed anything.
    """
    wads, skill = WadStack(wad, iwad), check_skill(skill)
    names, policy = _choose_maps(wads, maps), _choose_policy(policy, actions, agent, train_steps)
    player = _identify(policy, agent) if not train_steps else ""
    check_recordings_folder(out, overwrite)
    make_folder(out)
    if train_steps:
        _check_training(out, tics, overwrite)
    plain = plain and policy in ("explorer", "tourist")  # the other policies always play so
    template = EpisodeSpec(out, wad, wads.iwad.path, names[0], policy, seed, skill, tics, actions, agent, plain)
    template, specs, frames = replace(template, checksums=tuple(wads.checksums)), [], 0
    if policy != "human" and not train_steps:
        for name, number in itertools.product(names, range(episodes)):
            recipe = f"{wads.checksums[-1]} {name} {seed} {number}"
            settings = f"{skill} {tics} {list(actions)}{player}{' plain' * plain}{_other_iwad(wads)}"
            path = out / f"{file_stem(name)}-{number}-{zlib.crc32(f'{recipe} {settings}'.encode()):08x}.h5"
            specs.append(replace(template, path=path, map=name, seed=zlib.crc32(recipe.encode())))
    specs = [spec for spec in specs if _is_needed(spec, overwrite)]
    _clear_abandoned(out)
    if gallery:
        specs = [spec for spec in _gallery_specs(out, wads) if _is_needed(spec, overwrite)] + specs
    if policy == "human":
        from training.record.by_hand import record_by_hand

        frames = record_by_hand(out, wad, iwad, names, skill, seed)
    elif train_steps:
        frames = _record_training(template, wads, names, train_steps, episodes * len(names), overwrite)
    return frames + sum(run_all(record_episode, specs, "recording", workers))


def _other_iwad(wads: WadStack) -> str:
    """An add-on plays differently over another IWAD than Freedoom 2, so that IWAD's checksum goes into the names."""
    return wads.checksums[0] if len(wads.files) > 1 and wads.iwad.path != bundled_file("freedoom2.wad") else ""


def _is_needed(spec: EpisodeSpec, overwrite: bool) -> bool:
    """False if the folder has this very episode. Any other file under its name is replaced only with `overwrite`."""
    with suppress(UserError):
        found = Episode(spec.path)
        if (found.map, found.policy, found.wad_checksums) == (spec.map, spec.policy, " ".join(spec.checksums)):
            return False
    check_output_file(spec.path, overwrite)
    return True


def _check_training(out: Path, tics: int, overwrite: bool) -> None:
    from training.agent.environment import EPISODE_TICS

    if tics > EPISODE_TICS:
        raise UserError(f"--tics can be at most {EPISODE_TICS} with --train-steps, whose episodes end there.")
    check_output_file(out / AGENT_FILE, overwrite)


def _choose_policy(policy: str, actions: Sequence[Action], agent: Path | None, train_steps: int) -> str:
    if (policy := policy.strip().lower()) not in POLICIES:
        raise UserError(f"There is no policy {policy!r}. Choose from: {', '.join(POLICIES)}.")
    if actions and policy != "explorer":
        raise UserError(f"--actions says what to play, so it cannot go with --policy {policy}.")
    if ((agent or train_steps) and policy != "ppo") or (agent and train_steps):
        raise UserError("--policy ppo takes either --agent, to play one, or --train-steps, to train one.")
    return "script" if actions else policy


def _identify(policy: str, agent: Path | None) -> str:
    """Returns the text that tells this policy's episodes from another's in the same folder."""
    if policy != "ppo":
        return policy * (policy in ("random", "tourist"))
    from training.agent.policy import SHIPPED, Policy

    Policy.load(agent)
    return str(zlib.crc32((agent or SHIPPED).read_bytes()))


def _record_training(
    template: EpisodeSpec, wads: WadStack, maps: list[str], steps: int, episodes: int, overwrite: bool
) -> int:
    """Evenly spaced episodes are played again under the tracker, so the data runs from clumsy to skilled."""
    from training.agent.ppo import train_agent

    lengths: list[int] = []

    def finished(episode: Any, trained: int) -> None:
        if trained >= steps * len(lengths) / episodes and len(lengths) < episodes:
            actions = episode.actions[: template.tics]
            digest = zlib.crc32(f"{template.checksums} {template.skill} {episode.seed} {actions}".encode())
            path = template.path / f"ppo-{template.seed}-{trained:09}-{file_stem(episode.map)}-{digest:08x}.h5"
            spec = replace(template, path=path, map=episode.map, seed=episode.seed, actions=actions)
            lengths.append(record_episode(spec) if _is_needed(spec, overwrite) else 0)

    train_agent(template.path / AGENT_FILE, wads, maps, steps, template.seed, template.skill, finished, overwrite)
    if len(lengths) < episodes:
        cause = f"Only {len(lengths)} of {episodes} episodes were recorded, because too few ended in {steps:,} steps."
        warnings.warn(f"{cause} Give more --train-steps.", stacklevel=1)
    return sum(lengths)


def _clear_abandoned(out: Path) -> None:
    """A worker that was killed leaves its episode under a temporary name, which holds its process id."""
    for path in out.glob(".*.partial.h5"):
        if (owner := path.name.split(".")[-3]).isdecimal() and not psutil.pid_exists(int(owner)):
            path.unlink()


def record_gallery(out: Path, wads: WadStack, pictures: list[Picture], workers: int | None = None) -> None:
    """Records a gallery of only these pictures, in full light."""
    (path := out / "gallery.wad").write_bytes(build_gallery(pictures, dim_booths=False, wads=wads))
    run_all(record_episode, _specs_of(path, Wad(bundled_file("freedoom2.wad"))), "recording", workers)


def _choose_maps(wads: WadStack, asked: Sequence[str]) -> list[str]:
    found = [wads.find_map(name) for name in asked]
    for name, wad in found:
        if name not in trainable_maps(wad):
            raise UserError(f"{name} is held out for evaluation, so it is never recorded for training.")
    first = wads.find_map(None)[1]
    if not (names := list(dict.fromkeys(name for name, _ in found)) or trainable_maps(first)):
        raise UserError(f"{first.path}: all its maps are held out for evaluation, so none is recorded for training.")
    return names


def _gallery_specs(out: Path, wads: WadStack) -> list[EpisodeSpec]:
    """Freedoom 1's own art hangs in the gallery too, so that its maps can be drawn without being trained on."""
    both = _other_iwad(wads) and hashlib.sha256(" ".join(wads.checksums).encode()).hexdigest()
    path = out / f"gallery-{(both or wads.checksums[-1])[:8]}.wad"
    if not path.exists():
        pictures = distinct_pictures(wads)
        if wads.wads[-1].path.name == "freedoom2.wad":
            pictures |= distinct_pictures(WadStack(iwad="freedoom1.wad"))
        with replacing(path) as temporary:
            temporary.write_bytes(build_gallery(list(pictures.values()), wads=wads))
    return _specs_of(path, wads.iwad)


def _specs_of(path: Path, iwad: Wad) -> list[EpisodeSpec]:
    gallery = Wad(path)
    template = EpisodeSpec(path, path, iwad.path, "", GALLERY, checksums=(iwad.sha256, gallery.sha256))
    return [
        replace(template, path=path.with_name(f"{path.stem}-{file_stem(name)}.h5"), map=name) for name in gallery.maps
    ]


@lru_cache(1)
def _load(wad: Path | None, iwad: Path, checksums: tuple[str, ...]) -> tuple[WadStack, Art]:
    """`checksums` makes it read again a WAD that has been edited since the last call."""
    wads = WadStack(wad, iwad)
    return wads, Art(wads)


def record_episode(spec: EpisodeSpec) -> int:
    wads, art = _load(spec.wad, spec.iwad, spec.checksums)
    level = read_level(wads, spec.map)
    with closing(VizdoomEngine(wads, art, level, spec.skill, spec.seed, show_weapon=spec.policy != GALLERY)) as engine:
        about: dict[str, str | int] = {"policy": spec.policy, "seed": spec.seed, "skill": spec.skill}
        return write_episode(spec.path, wads, about, _play(engine, art, spec))


def _play(engine: VizdoomEngine, art: Art, spec: EpisodeSpec) -> Iterator[Tic]:
    for action, commands in _moves(engine, art, spec):
        if engine.step(action, commands).outcome:
            return
        yield action, engine.state, engine.reference_frame()


def _moves(engine: VizdoomEngine, art: Art, spec: EpisodeSpec) -> Iterator[tuple[Action, list[str]]]:
    if spec.policy == GALLERY:
        things = engine.level.things
        for spot in things[things["type"] == VIEWPOINT]:
            engine.step(Action(), [f"warp {spot['x']:.0f} {spot['y']:.0f}"])  # the eye is on the floor for this tic
            yield Action(), []
    elif spec.actions:
        yield from ((action, []) for action in spec.actions)
    elif spec.policy == "tourist":
        tourist = Tourist(spec.seed, art, load_rules(RulesFile()), engine.state)
        home_events = HomeEvents(spec.seed + 1, engine.state, tourist.random_place)
        for _ in range(spec.tics):
            yield tourist.act(engine.state), [] if spec.plain else home_events.commands(engine.state)
    elif spec.policy != "explorer":
        from training.agent.playing import Agent
        from training.agent.policy import Policy

        agent = Agent(engine, Policy.load(spec.agent) if spec.policy == "ppo" else None, spec.seed)
        yield from ((action, []) for action in itertools.islice(agent.actions(engine.reference_frame), spec.tics))
    else:
        explorer, console_events = Explorer(spec.seed), ConsoleEvents(spec.seed + 1)
        for _ in range(spec.tics):
            yield explorer.act(engine.state), [] if spec.plain else console_events.commands(engine.state)
