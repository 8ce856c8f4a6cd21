"""A small, whole file of each kind that we parse, and how a user's command would open it."""

import shutil
import struct
import zipfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import tomlkit
from PIL import Image

from hybrid.frontends.window.settings import Settings, read_settings
from hybrid.game.game import Game
from hybrid.game.saves import blaming, read_save
from hybrid.prompts.footage import read_pictures
from hybrid.session.demos import DemoRecorder, read_demo, replay
from hybrid.session.recorders import video_file
from hybrid.session.session import Session
from logic.audio.music import read_tune
from logic.engines.native.engine import NativeEngine
from logic.engines.vizdoom.actors import ActorTracker
from logic.engines.vizdoom.arsenal import Arsenal
from logic.engines.vizdoom.engine import VizdoomEngine
from logic.generate.levels import generate_wad
from logic.rules.loader import RulesFile
from logic.wad.art import Art, stock_palette
from logic.wad.level import read_level
from logic.wad.mapfile.textures import Texture, with_textures
from logic.wad.mod.colours import translated
from logic.wad.mod.decorate import definitions_of
from logic.wad.order import map_after
from logic.wad.stack import WadStack, pack_wad
from logic.world.action import Action, read_actions
from logic.world.camera import HEIGHT, WIDTH
from renderer.appearance.add_ons import with_add_ons, write_add_on
from renderer.appearance.embedding import TexelEmbedding
from renderer.appearance.tinting import tint_frame
from renderer.gbuffer.rasterizer import Rasterizer
from renderer.looks.branch import LookBranch
from renderer.models.folder import Model
from renderer.models.layout import SHIPPED
from training.evaluation.fuzzing.mod_texts import MOD_TEXTS
from training.evaluation.rules.arenas import Arena, Room
from training.record.action_table import read_action_table
from training.record.episode import Episode, write_episode
from training.train.experiment import read_experiment

_RULES = """format_version = 1
[player]
health = 50
[actors.brute]
like = "doomimp"
scale = 1.5
damage = "5*1d3"
animations.pain = "H 4 -> chase"
[variables]
score = 0
[[triggers]]
on = "timer"
every = 2
when = "kills + variables.score < 3"
do = [
  { set = "sectors.12.light", to = 255 }, { set = "look", to = "fog" },
  { spawn = "brute", x = "player.x + 64", y = -192 },
]
"""
_SCORE = bytes([0x40, 0, 30, 0x90, 0xBC, 100, 0x81, 0x10, 0x20, 128, 0x8F, 60, 20, 0x30, 11, 0x60])
_WALK = [Action(1, turn=2.5, attack=True)] * 4


@dataclass(frozen=True)
class Specimen:
    """A kind of file to fuzz: how to write a sound one, and how to use it."""

    name: str  # of the file; with a folder, the files in that folder are damaged by turns
    write: Callable[[Path], object]
    open: Callable[[Path], object]


@cache
def _game(engine: str) -> Game:
    return Game(engine=engine, device="cpu", rasterizer="numba")


def _play_map(path: Path) -> None:
    wads, art = WadStack(path), _game("native").stream.art
    art = Art(wads) if any(name == "PNAMES" for wad in wads.wads[1:] for name, _ in wad.lumps) else art
    engine = NativeEngine(art, read_level(wads, None))
    Rasterizer(art).draw([engine.step(action) for action in _WALK][-1])
    read_tune(wads, ("D_RUNNIN",))


def _play_mod(lump: str, path: Path) -> None:
    """The damaged text goes into a WAD with a room, beside the lumps that it may include. One of those loops."""
    room = Arena([Room(256, sector={"textureceiling": "F_SKY1"}, wall="MINE")], [(3001, 99, 0), (15000, 99, 50)])
    lumps = [("MAP01", b""), ("TEXTMAP", room.text().encode()), ("ENDMAP", b""), (lump, path.read_bytes())]
    lumps += [("MORE1", b"// nothing"), ("MORE2", b'#include "MORE3"'), ("MORE3", b'#include "MORE2"')]
    (path := path.with_suffix(".wad")).write_bytes(pack_wad(lumps))
    wads = WadStack(path)
    level, definitions = read_level(wads, None), definitions_of(wads)
    art = Art(wads) if lump in ("TEXTURES", "ANIMDEFS") else _game("native").stream.art
    kinds = [definitions.kind(name) for name in ("doomimp", "visitor")]
    looks = {"scales": {"doomimp": kinds[1].scale}, "guises": {"doomimp": kinds[1].guise}}
    ActorTracker(definitions, art), Arsenal(definitions, definitions.kind("doomplayer")), map_after(wads, "MAP01")
    gbuffer = Rasterizer(art).draw(replace(NativeEngine(art, level).step(_WALK[0]), **looks))  # type: ignore[arg-type]
    tint_frame(np.zeros((HEIGHT, WIDTH, 3), np.uint8), gbuffer), translated(stock_palette(), kinds[1].translation)


def _write_binary_wad(path: Path) -> None:
    lumps = WadStack().iwad.maps["MAP30"]
    path.write_bytes(
        pack_wad(
            [
                ("MAP01", b""),
                *((name, lumps[name]) for name in ("THINGS", "LINEDEFS", "SIDEDEFS", "VERTEXES", "SECTORS")),
            ]
        )
    )


def _write_art_wad(path: Path) -> None:
    colours = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    entries = with_textures(
        [], [Texture("wall", "STARTAN2", colours, 1), Texture("flat", "MINE", colours, 1)], WadStack().lumps
    )
    music = struct.pack("<4s6H", b"MUS\x1a", len(_SCORE), 16, 1, 0, 0, 0) + _SCORE * 50
    path.write_bytes(pack_wad([*((name.decode(), data) for name, data in entries), ("D_RUNNIN", music)]))


def _write_pk3(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("maps/MAP01.wad", generate_wad("tiny"))


def _play_rules(path: Path) -> None:
    game = _game("native")
    engine = NativeEngine(game.stream.art, game.state.level, rules=RulesFile.read(path))
    for action in _WALK:
        engine.step(action)


def _write_save(engine: str, path: Path) -> None:
    with _game(engine).fork() as game:
        game.edit({"set": "look", "to": "fog"}, {"light": "mine", "x": 0, "y": 0, "z": 40})
        for action in _WALK:
            game.step(action)
        game.save(path)


def _play_save(engine: str, path: Path) -> None:
    """Into a running game, as `Game.load` does once it has made one."""
    saved = read_save(path)
    with blaming(path):
        _game(engine).restore(saved)
    _game(engine).step(Action(1))


def _write_demo(path: Path) -> None:
    with _game("native").fork() as game:
        session = Session(game)
        session.demo = DemoRecorder(game, path)
        for action in _WALK * 10:
            session.play(action)
        session.demo.write()


def _play_demo(path: Path) -> None:
    runs, game = read_demo(path), _game("native")
    with blaming(path):
        game.restore(runs[0].start)
    for action in replay(game, runs, path):
        game.skip(action)


def _write_recording(path: Path) -> None:
    game = _game("native")
    with closing(VizdoomEngine(game.wads, game.stream.art, game.state.level)) as engine:
        tics = ((action, engine.step(action), np.zeros_like(engine.reference_frame())) for action in _WALK)
        write_episode(path, game.wads, {"policy": "script"}, tics)


def _read_recording(path: Path) -> None:
    episode = Episode(path)
    for index in range(len(episode)):
        episode.frame(index), episode.action(index)
        if episode.has_states:
            Rasterizer(episode.art).draw(episode.state(index))


def _write_add_on(path: Path) -> None:
    write_add_on(
        path, TexelEmbedding.of({1: np.arange(4096).astype(np.uint8)}, _game("native").pipeline.model.embedding.colours)
    )


def _read_add_on(path: Path) -> None:
    colours = _game("native").pipeline.model.embedding.colours
    with_add_ons(TexelEmbedding.of({}, colours), [path], {1: 4096})


def _read_looks(path: Path) -> None:
    LookBranch.of_model.cache_clear()  # type: ignore[attr-defined]
    LookBranch.of_model(path.parent, _game("native").pipeline.model.device)


def _read_agent(path: Path) -> None:
    from training.agent.policy import Policy

    Policy.load(path)


def _write_clip(path: Path) -> None:
    with video_file(path) as film:
        for action in _WALK:
            film(_game("native").step(action))


def _write_settings(path: Path) -> None:
    path.write_text(tomlkit.dumps(Settings().model_dump()), encoding="utf-8")


def _text(text: str) -> Callable[[Path], object]:
    return lambda path: path.write_text(text, encoding="utf-8")


def _write_picture(path: Path) -> None:
    Image.fromarray(_game("native").redraw()).save(path)


SPECIMENS = {
    "binary map": Specimen("map.wad", _write_binary_wad, _play_map),
    "UDMF map": Specimen("map.wad", lambda path: path.write_bytes(generate_wad("tiny and foggy")), _play_map),
    "art and music": Specimen("art.wad", _write_art_wad, _play_map),
    "PK3": Specimen("map.pk3", _write_pk3, _play_map),
    "rules": Specimen("rules.toml", _text(_RULES), _play_rules),
    **{
        lump: Specimen(f"{lump.lower()}.txt", _text(text), partial(_play_mod, lump)) for lump, text in MOD_TEXTS.items()
    },
    "actions": Specimen("walk.jsonl", _text("".join(each.to_json() + "\n" for each in _WALK)), read_actions),
    "action table": Specimen(
        "walk.csv", _text("forward,turn,attack,weapon\n" + "1,-2.5,true,3\n" * 4), read_action_table
    ),
    "native save": Specimen("game.save", partial(_write_save, "native"), partial(_play_save, "native")),
    "ViZDoom save": Specimen("game.save", partial(_write_save, "vizdoom"), partial(_play_save, "vizdoom")),
    "demo": Specimen("game.demo", _write_demo, _play_demo),
    "recording": Specimen("episode.h5", _write_recording, _read_recording),
    "model": Specimen(
        "model", partial(shutil.copytree, SHIPPED, ignore=shutil.ignore_patterns("looks", "*.md", "*.txt")), Model.load
    ),
    "look branch": Specimen("looks", partial(shutil.copytree, SHIPPED / "looks"), _read_looks),
    "add-on": Specimen("art.learned", _write_add_on, _read_add_on),
    "agent": Specimen(
        "agent.safetensors",
        partial(shutil.copyfile, Path(__file__).parents[2] / "agent" / "agent.safetensors"),
        _read_agent,
    ),
    "experiment": Specimen(
        "mine.toml",
        _text("format_version = 1\nsteps = 100\nseed = 3\nwidths = [16, 32]\ndepths = [1, 1]\n"),
        partial(read_experiment, ()),
    ),
    "settings": Specimen("settings.toml", _write_settings, read_settings),
    "PNG": Specimen("art.png", _write_picture, read_pictures),
    "JPEG": Specimen("art.jpg", _write_picture, read_pictures),
    "clip": Specimen("clip.mp4", _write_clip, read_pictures),
}
