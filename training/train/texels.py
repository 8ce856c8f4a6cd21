"""Fits the texel embedding to recorded frames.

Doom draws each pixel from one texel, so a texel's code is a vote among the pixels that showed it. A vote, unlike a
mean, is not blurred by the pixels that the G-buffer places one texel off.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numba import njit
from numpy.typing import NDArray
from tqdm import tqdm

from logic.io.errors import UserError
from logic.wad.art import Art
from logic.world.state import Style
from renderer.appearance.embedding import CODES, TexelEmbedding, nearest_codes
from renderer.conditions.vector_fields import is_plain
from renderer.gbuffer.pixels import SHADES, texels_of
from renderer.gbuffer.rasterizer import Rasterizer
from training.record.episode import Episode
from training.record.recorder import GALLERY

_MAX_PLAY_FRAMES = 1200
_ENOUGH_SEEN = 0.25  # of a material's texels, for it to count as learned
_UNUSABLE = -1

Frames = list[tuple[Episode, int]]  # frames, each by its episode and index


def fit_texels(episodes: Sequence[Episode]) -> TexelEmbedding:
    gallery = [(each, index) for each in episodes if each.policy == GALLERY for index in range(len(each))]
    plain = {each: np.flatnonzero([*map(is_plain, each.players())]) for each in episodes if each.policy != GALLERY}
    stride = sum(map(len, plain.values())) // _MAX_PLAY_FRAMES + 1
    play = list(islice(((each, int(index)) for each, indices in plain.items() for index in indices), 0, None, stride))
    if not gallery + play:
        raise UserError("Every recorded frame has a flash or a power-up, so no colour can be learned. Record more.")
    fit = _TexelVote(list({each.art: None for each in episodes}), gallery + play)
    # The best evidence goes first, and what it settles is not voted on again.
    brightest = _brightest_only()
    dim_gallery = fit.vote(gallery, brightest, "gallery")
    fit.vote(play, brightest, "bright texels")
    responses = fit.light_responses(dim_gallery + play)
    fit.vote(play, responses.argmax(1).astype(np.int16), "dim texels")
    return fit.embedding(fit.codebook[responses.argmax(2)])


def fit_more_texels(galleries: Sequence[Episode], known: TexelEmbedding) -> TexelEmbedding:
    """Fits the galleries' texels with the codebook of `known`, so that they share its response to light."""
    frames = [(each, index) for each in galleries for index in range(len(each))]
    fit = _TexelVote(list({each.art: None for each in galleries}), frames, known.colours[0])
    fit.vote(frames, _brightest_only(), "gallery")
    return fit.embedding(known.colours)


def _brightest_only() -> NDArray[np.int16]:
    unshade = np.full((SHADES, CODES), _UNUSABLE, np.int16)
    unshade[0] = np.arange(CODES)
    return unshade


class _TexelVote:
    """The running vote on every texel of the recordings' art."""

    def __init__(self, arts: list[Art], frames: Frames, codebook: NDArray[np.uint8] | None = None) -> None:
        self._masks = {int(art.hashes[at]): art.mask(at).ravel() for art in arts for at in range(len(art.hashes))}
        sizes = [len(mask) for mask in self._masks.values()]
        self._starts = dict(zip(self._masks, np.cumsum([0, *sizes]).tolist(), strict=False))
        self._layouts = {art: (Rasterizer(art, animate=False), art.shapes.copy()) for art in arts}
        for art, (_, shapes) in self._layouts.items():
            shapes["start"] = [self._starts[identity] for identity in art.hashes.tolist()]
        self._opaque = np.concatenate(list(self._masks.values()))
        self._codes, self._lead = np.zeros((2, len(self._opaque)), np.uint8)
        self._seen = np.zeros(len(self._opaque), bool)
        self.codebook, self._code_of = _choose_codebook(frames, codebook)

    def vote(self, frames: Frames, unshade: NDArray[np.int16], title: str) -> Frames:
        """`unshade[shade, colour]` is the code that such a pixel votes for. Returns the frames that were mostly dim."""
        open_to_vote, dim = self._opaque & ~self._seen, []
        for frame, (texels, shades, colours) in zip(frames, self._observe(frames, title), strict=True):
            _vote(texels, unshade[shades, colours], open_to_vote, self._codes, self._lead, self._seen)
            if np.count_nonzero(shades) > len(shades) / 2:
                dim.append(frame)
        return dim

    def light_responses(self, frames: Frames) -> NDArray[np.float64]:
        """How often each code showed as each colour at each shade. A linear fade decides where it never did."""
        counts = np.zeros((SHADES, CODES, CODES))
        fades = nearest_codes(np.linspace(1, 0, SHADES, endpoint=False)[:, None, None] * self.codebook, self.codebook)
        np.put_along_axis(counts, fades[..., None], 1.5, 2)
        for texels, shades, colours in self._observe(frames, "light"):
            usable = self._seen[texels]
            np.add.at(counts, (shades[usable], self._codes[texels[usable]], colours[usable]), 1)
        return counts

    def embedding(self, colours: NDArray[np.uint8]) -> TexelEmbedding:
        learned = {}
        for identity, mask in self._masks.items():
            span = slice(self._starts[identity], self._starts[identity] + len(mask))
            codes, seen = self._codes[span], self._seen[span]
            if seen.sum() > _ENOUGH_SEEN * mask.sum():
                # An unseen texel takes the code of the last one seen before it; a transparent one deflates best as 0.
                learned[identity] = (
                    codes[np.maximum.accumulate(np.where(seen, np.arange(len(seen)), seen.argmax()))] * mask
                )
        return TexelEmbedding.of(learned, colours)

    def _observe(
        self, frames: Frames, title: str
    ) -> Iterator[tuple[NDArray[np.int32], NDArray[np.uint8], NDArray[np.uint8]]]:
        """The texel, shade and colour of each solid pixel."""
        for episode, index in tqdm(frames, title):
            rasterizer, shapes = self._layouts[episode.art]
            pixels = rasterizer.draw(episode.state(index)).pixels
            solid = pixels["style"] == Style.SOLID
            colours = self._code_of.take(_pack(episode.frame(index)))
            yield texels_of(pixels, shapes)[solid], pixels["shade"][solid], colours[solid]


def _pack(colours: NDArray[np.uint8]) -> NDArray[np.int32]:
    wide = colours.astype(np.int32)
    return wide[..., 0] << 16 | wide[..., 1] << 8 | wide[..., 2]


def _choose_codebook(frames: Frames, given: NDArray[np.uint8] | None) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The `given` colours or those in the most frames, and the nearest of them to each packed colour that was seen."""
    frames_with = np.zeros(1 << 24, np.int32)
    for episode, index in tqdm(frames, "colours"):
        frames_with[_pack(episode.frame(index))] += 1
    seen = np.flatnonzero(frames_with)
    seen = seen[np.argsort(-frames_with[seen], kind="stable")]
    colours = np.stack([seen >> 16, seen >> 8 & 255, seen & 255], 1).astype(np.uint8)
    codebook, code_of = np.resize(colours, (CODES, 3)) if given is None else given, np.zeros(1 << 24, np.uint8)
    code_of[seen] = nearest_codes(colours, codebook)
    return codebook, code_of


@njit(cache=True)
def _vote(
    texels: NDArray[np.int32],
    votes: NDArray[np.int16],
    open_to_vote: NDArray[np.bool_],
    codes: NDArray[np.uint8],
    lead: NDArray[np.uint8],
    seen: NDArray[np.bool_],
) -> None:
    """Boyer and Moore's majority vote, which needs two bytes a texel."""
    for texel, vote in zip(texels, votes):  # noqa: B905 (numba's zip has no `strict`)
        if vote == _UNUSABLE or not open_to_vote[texel]:
            continue
        seen[texel] = True
        if lead[texel] == 0:
            codes[texel] = vote
        lead[texel] = min(lead[texel] + 1, 255) if codes[texel] == vote else lead[texel] - 1
