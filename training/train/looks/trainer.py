"""`train-looks`: fits the look branch to painted targets. The denoiser only draws its inputs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm, trange

from logic.io.errors import UserError
from logic.io.files import make_folder
from logic.io.outputs import check_output_folder
from logic.world.camera import VIEW_HEIGHT, WIDTH
from logic.world.decor import Decor, Light
from logic.world.looks import LOOKS
from logic.world.state import WorldState
from logic.world.view import View
from renderer.conditions.grounding import Grounding
from renderer.looks.branch import LookBranch, coarse_colours
from renderer.looks.hints import build_hints
from renderer.models.folder import Model
from renderer.models.layout import LOOK_BRANCH, MANIFEST
from renderer.pipeline import Pipeline
from renderer.pretrained import embed_pictures, embed_texts
from training.record.episode import Episode
from training.record.recorder import GALLERY
from training.train.looks.captions import FAINT, caption, facts_of
from training.train.looks.targets import paint, with_glow
from training.train.trainer import open_for_training

_PIXELS, _BATCH, _SAMPLED = 12_288, 24, 1024  # kept of a moment; moments a step; pixels of each
_CAPTIONS, _PICTURES = 8, 3  # for each moment
_HEAD_STEPS = 0.25  # as a share of the branch's


@dataclass(frozen=True)
class _Moment:
    """Some pixels of one tic, as bytes."""

    drawn: Tensor  # the hints of the denoiser's frame
    real: Tensor  # those of ViZDoom's, with its glow
    places: Tensor  # in -1..1
    coarse: Tensor
    facts: list[str]
    pictures: Tensor  # embeddings of the whole target under a few looks
    picture_codes: Tensor


def train_looks(
    recordings: Path,
    out: Path,
    model: Path | None,
    steps: int,
    moments: int,
    seed: int,
    device: str,
    overwrite: bool = False,
) -> None:
    """Writes the branch into the model's folder `out`. One that is there already is replaced only with `overwrite`."""
    out = out.expanduser()
    if not (out / MANIFEST).exists():
        check_output_folder(out, overwrite, keeps=[LOOK_BRANCH, "checkpoints"])
    check_output_folder(out / LOOK_BRANCH, overwrite, [recordings], replaces=["*"])
    episodes = [each for each in open_for_training(recordings) if each.has_states and each.policy != GALLERY]
    if not episodes:
        raise UserError(f"{recordings}: holds no recordings of play with states.")
    random, base = np.random.default_rng(seed), Model.load(model, device)
    embed_texts(["fog"])  # so that a missing extra is reported before the wait
    make_folder(out)
    torch.manual_seed(seed)
    pool, branch = _gather(episodes, base, moments, random), LookBranch()
    _fit_heads(branch, pool, int(steps * _HEAD_STEPS) + 1, random)
    branch.to(base.denoiser.device)
    _fit("looks", branch.parameters(), steps, 6e-3, 0, lambda: _pixel_loss(branch, pool, random))
    branch.cpu().save(out)


def _gather(episodes: list[Episode], base: Model, count: int, random: np.random.Generator) -> list[_Moment]:
    pipelines = {each.art: Pipeline(base, each.art, animate=False) for each in {e.art: e for e in episodes}.values()}
    pool = []
    for number in tqdm(np.sort(random.integers(len(episodes), size=count)), "drawing"):
        episode, pipeline = episodes[number], pipelines[episodes[number].art]
        index, stream = int(random.integers(len(episode))), pipeline.open_stream(Grounding.MATERIALS, memory=False)
        state, real = episode.state(index), episode.frame(index)
        (drawing,) = pipeline.draw([stream], [state], [episode.action(index)])
        seen = drawing.gbuffer, _dressed(state, random), View.first_person(state), stream.appearance
        drawn = torch.from_numpy(build_hints(drawing.frame, *seen))
        truth = torch.from_numpy(with_glow(build_hints(real, *seen), real))
        rows, columns = (torch.from_numpy(random.integers(size, size=_PIXELS)) for size in (VIEW_HEIGHT, WIDTH))
        places = torch.stack([(columns + 0.5) / WIDTH, (rows + 0.5) / VIEW_HEIGHT], 1) * 2 - 1
        kept = drawn[rows, columns], truth[rows, columns], places.half(), coarse_colours(drawn[None])[0]
        pool.append(_Moment(*kept, facts_of(state), *_embedded_targets(truth, random)))
    return pool


def _dressed(state: WorldState, random: np.random.Generator) -> WorldState:
    """With lamps lit, and now and then a light of its own and tinted actors."""

    def colour() -> str:
        return "#" + bytes(random.choice([0, 90, 180, 255], 3).tolist()).hex()

    player, kinds = state.player, sorted({kind.decode() for kind in state.actors.columns["kind"]})
    x, y, z = (player.x, player.y, player.eye_z) + random.normal(0, (60, 60, 10))
    lights = (Light("", x, y, z, colour(), random.uniform(128, 512)),) * (random.random() < 0.3)
    tints = {kind: colour() for kind in kinds if random.random() < 0.6}
    return replace(state, decor=Decor("lamplight", lights=lights), tints=tints)


def _random_look(random: np.random.Generator) -> dict[str, float]:
    names = random.choice(LOOKS, random.choice(4, p=(0.08, 0.57, 0.28, 0.07)), replace=False)
    return {str(name): 1.0 if random.random() < 0.75 else FAINT for name in names}


def _codes(looks: Iterable[dict[str, float]]) -> Tensor:
    return torch.tensor([[look.get(name, 0.0) for name in LOOKS] for look in looks])


def _embedded_targets(truth: Tensor, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Users' pictures are not Doom's, so each is given another exposure, and half of them another palette."""
    codes = _codes(_random_look(random) for _ in range(_PICTURES))
    codes[:, LOOKS.index("lamplight")] = 0
    pixels = (truth[::2, ::2].flatten(0, 1) / 255).repeat(_PICTURES, 1, 1)
    order = [0, 1, 2] if random.random() < 0.5 else random.permutation(3).tolist()
    pixels[..., :3] = (pixels[..., order] * torch.tensor(random.uniform(0.9, 1.6, (_PICTURES, 1, 1)))).clamp(max=1)
    pictures = (255 * paint(pixels, codes)).byte().view(_PICTURES, VIEW_HEIGHT // 2, WIDTH // 2, 3)
    return embed_pictures(pictures.numpy()), codes


def _fit_heads(branch: LookBranch, pool: list[_Moment], steps: int, random: np.random.Generator) -> None:
    looks = [(_random_look(random), moment.facts) for moment in pool for _ in range(_CAPTIONS)]
    texts, text_codes = embed_texts([caption(*each, random) for each in looks]), _codes(look for look, _ in looks)
    pictures, picture_codes = (
        torch.cat([getattr(each, name) for each in pool]) for name in ("pictures", "picture_codes")
    )
    branch.get_buffer("picture_scale").copy_(torch.stack([pictures.mean(0), pictures.std(0) + 0.05]))

    def loss() -> Tensor:
        said, shown = (torch.from_numpy(random.integers(len(each), size=128)) for each in (texts, pictures))
        # Noise stands in for the words that no caption has.
        answers = branch.read_text(texts[said] + 0.02 * torch.randn_like(texts[said]))
        seen = branch.code_of_picture(functional.dropout(pictures[shown], 0.02))
        return _code_loss(answers, text_codes[said]) + _code_loss(seen, picture_codes[shown])

    _fit("captions", [*branch.read_text.parameters(), *branch.read_picture.parameters()], steps, 3e-3, 0.05, loss)


def _code_loss(answers: Tensor, codes: Tensor) -> Tensor:
    """Answers are clipped to 0..1 when they are used, so overshooting either end costs nothing."""
    answers = answers.where(codes < 1, answers.clamp(max=1.3) - 0.3).where(codes > 0, answers.clamp(min=-0.1) + 0.1)
    return functional.mse_loss(answers, codes)


def _pixel_loss(branch: LookBranch, pool: list[_Moment], random: np.random.Generator) -> Tensor:
    batch, start = [pool[each] for each in random.integers(len(pool), size=_BATCH)], random.integers(_PIXELS - _SAMPLED)
    drawn, real, places = (
        torch.stack([getattr(each, name)[start : start + _SAMPLED] for each in batch]).to(branch.device)
        for name in ("drawn", "real", "places")
    )
    codes = _codes(_random_look(random) for _ in batch)
    codes = codes.where(codes != FAINT, torch.rand_like(codes) * 0.8 + 0.2).to(branch.device)
    coarse = branch.around(torch.stack([each.coarse for each in batch]).to(branch.device))
    around = functional.grid_sample(coarse, places[:, None].float(), padding_mode="border", align_corners=False)
    colours = branch(drawn / 255, around[:, :, 0].mT, branch.weights(codes))
    target = paint(real / 255, codes)
    return (colours.where(target < 1, colours.clamp(max=1)) - target).square().add(1e-4).sqrt().mean()


def _fit(
    title: str, parameters: Iterable[Tensor], steps: int, rate: float, decay: float, loss: Callable[[], Tensor]
) -> None:
    optimiser = torch.optim.AdamW(parameters, rate, (0.9, 0.99), weight_decay=decay, fused=True)
    for step in (bar := trange(steps, desc=title, mininterval=5)):
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 100, 1.5 * (1 - step / steps), 1)
        optimiser.zero_grad()
        (value := loss()).backward()
        optimiser.step()
        bar.set_postfix(loss=f"{value.item():.4f}", refresh=False)
