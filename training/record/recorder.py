"""`record`: plays ViZDoom on all cores and keeps what it drew."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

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
) -> int:
    """Records `episodes` on each map, and returns the frames written. Episodes that `out` already has are kept."""
    wads, skill = WadStack(wad, iwad), check_skill(skill)
    names = _choose_maps(wads, maps)
    make_folder(out)
    takes = _gallery_takes(out, wads) if gallery else []
    for name in names:
        for number in range(episodes):
            recipe = f"{wads.wads[-1].sha256} {name} {seed} {number}"
            digest = zlib.crc32(f"{recipe} {skill} {tics} {actions}".encode())
            path = out / f"{name.lower()}-{number}-{digest:08x}.h5"
            policy = "script" if actions else "explorer"
            takes.append(
                Take(path, wad, wads.iwad.path, name, policy, zlib.crc32(recipe.encode()), skill, tics, actions)
            )
    return sum(run_all(_record_take, [take for take in takes if not take.path.exists()], "recording", workers))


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
    else:
        explorer, director = Explorer(take.seed), Director(take.seed + 1)
        yield from ((explorer.act(engine.state), director.commands(engine.state)) for _ in range(take.tics))
