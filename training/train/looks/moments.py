"""The look branch's training data: pixels of recorded tics, as the denoiser and as ViZDoom drew them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from logic.world.camera import VIEW_HEIGHT, WIDTH
from logic.world.decor import Decor, Light
from logic.world.looks import LOOKS
from logic.world.state import WorldState
from logic.world.view import View
from renderer.conditions.grounding import Grounding
from renderer.looks.branch import coarse_colours
from renderer.looks.hints import build_hints
from renderer.models.folder import Model
from renderer.pipeline import Pipeline
from renderer.pretrained import embed_pictures
from training.record.episode import Episode
from training.train.looks.captions import FAINT, facts_of
from training.train.looks.targets import paint, with_glow

PIXELS = 12_288  # kept of each moment
_PICTURES = 3  # for each moment


@dataclass(frozen=True)
class Moment:
    """Some pixels of one tic, as bytes."""

    drawn: Tensor  # the hints of the denoiser's frame
    real: Tensor  # those of ViZDoom's, with its glow
    places: Tensor  # in -1..1
    coarse: Tensor
    facts: list[str]
    pictures: Tensor  # embeddings of the whole target under a few looks
    picture_codes: Tensor


def gather_moments(episodes: list[Episode], base: Model, count: int, random: np.random.Generator) -> list[Moment]:
    pipelines = {each.art: Pipeline(base, each.art, animate=False) for each in {e.art: e for e in episodes}.values()}
    moments = []
    for number in tqdm(np.sort(random.integers(len(episodes), size=count)), "drawing"):
        episode, pipeline = episodes[number], pipelines[episodes[number].art]
        index, stream = int(random.integers(len(episode))), pipeline.open_stream(Grounding.MATERIALS, memory=False)
        state, real = episode.state(index), episode.frame(index)
        (drawing,) = pipeline.draw([stream], [state], [episode.action(index)])
        scene = drawing.gbuffer, _with_random_decor(state, random), View.first_person(state), stream.appearance
        drawn = torch.from_numpy(build_hints(drawing.frame, *scene))
        truth = torch.from_numpy(with_glow(build_hints(real, *scene), real))
        rows, columns = (torch.from_numpy(random.integers(size, size=PIXELS)) for size in (VIEW_HEIGHT, WIDTH))
        places = torch.stack([(columns + 0.5) / WIDTH, (rows + 0.5) / VIEW_HEIGHT], 1) * 2 - 1
        kept = drawn[rows, columns], truth[rows, columns], places.half(), coarse_colours(drawn[None])[0]
        moments.append(Moment(*kept, facts_of(state), *_embedded_targets(truth, random)))
    return moments


def _with_random_decor(state: WorldState, random: np.random.Generator) -> WorldState:
    """The state with its lamps lit, and sometimes with an extra light and tinted actors."""

    def colour() -> str:
        return "#" + bytes(random.choice([0, 90, 180, 255], 3).tolist()).hex()

    player, kinds = state.player, sorted({kind.decode() for kind in state.actors.columns["kind"]})
    x, y, z = (player.x, player.y, player.eye_z) + random.normal(0, (60, 60, 10))
    lights = (Light("", x, y, z, colour(), random.uniform(128, 512)),) * (random.random() < 0.3)
    tints = {kind: colour() for kind in kinds if random.random() < 0.6}
    return replace(state, decor=Decor("lamplight", lights=lights), tints=tints)


def random_look(random: np.random.Generator) -> dict[str, float]:
    names = random.choice(LOOKS, random.choice(4, p=(0.08, 0.57, 0.28, 0.07)), replace=False)
    return {str(name): 1.0 if random.random() < 0.75 else FAINT for name in names}


def look_codes(looks: Iterable[dict[str, float]]) -> Tensor:
    return torch.tensor([[look.get(name, 0.0) for name in LOOKS] for look in looks])


def _embedded_targets(truth: Tensor, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Users' pictures are not Doom's, so each is given another exposure, and half of them another palette."""
    codes = look_codes(random_look(random) for _ in range(_PICTURES))
    codes[:, LOOKS.index("lamplight")] = 0
    pixels = (truth[::2, ::2].flatten(0, 1) / 255).repeat(_PICTURES, 1, 1)
    order = [0, 1, 2] if random.random() < 0.5 else random.permutation(3).tolist()
    pixels[..., :3] = (pixels[..., order] * torch.tensor(random.uniform(0.9, 1.6, (_PICTURES, 1, 1)))).clamp(max=1)
    pictures = (255 * paint(pixels, codes)).byte().view(_PICTURES, VIEW_HEIGHT // 2, WIDTH // 2, 3)
    return embed_pictures(pictures.numpy()), codes
