"""Gives the denoiser's frames the state's look, lights and tints."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from logic.io.errors import UserError
from logic.world.camera import VIEW_HEIGHT, WIDTH
from logic.world.look_phrases import NO_LOOK, PHRASES, looks_named
from logic.world.looks import LOOKS, read_mixture
from logic.world.state import WorldState
from logic.world.view import View
from renderer.appearance.look_up import Appearance
from renderer.conditions.history import Frame
from renderer.gbuffer.pixels import GBuffer
from renderer.looks.branch import LookBranch
from renderer.looks.hints import LAMPLIGHT, TINT, build_hints
from renderer.pretrained import embed_pictures
from renderer.text_encoder import embed_texts

PICTURE_SHAPE = WIDTH // 2, VIEW_HEIGHT // 2  # at which a picture is embedded
_FAINTEST = 0.25  # a head's answer below this means that it is unsure, not that the look is wanted
_SURE, _ALIKE = 0.6, 0.45


def has_style(state: WorldState) -> bool:
    return bool(state.look or state.decor.lights or state.tints)


class Stylist:
    def __init__(self, model: Path | None, device: torch.device) -> None:
        self._model, self._device = model and model.absolute(), device
        self.strengths = lru_cache(64)(self._strengths)

    @property
    def branch(self) -> LookBranch:
        return LookBranch.of_model(self._model, self._device)

    def style(
        self, frame: Frame, gbuffer: GBuffer, state: WorldState, view: View, appearance: Appearance | None
    ) -> Frame:
        """`frame` itself if there is nothing to draw. Otherwise it is left as it is, to be the denoiser's history."""
        if not has_style(state):
            return frame
        strengths = self.strengths(state.look)
        hints, styled = build_hints(frame, gbuffer, state, view, appearance), frame.copy()
        code = torch.tensor([strengths.get(name, 0.0) for name in LOOKS], device=self._device)
        drawn = self.branch.draw(torch.from_numpy(hints).to(self._device), code).cpu().numpy()
        if state.look:
            styled[:VIEW_HEIGHT] = drawn
        else:
            touched = np.bitwise_or.reduce([hints[..., channel] for channel in range(LAMPLIGHT, TINT + 3)]) > 0
            np.copyto(styled[:VIEW_HEIGHT], drawn, where=touched[..., None])
        return styled

    def strengths_of_pictures(self, pictures: list[Image.Image]) -> dict[str, float]:
        small = np.array([each.resize(PICTURE_SHAPE, Image.Resampling.BOX) for each in pictures])
        return _clear_answers(self.branch.code_of_picture(embed_pictures(small).to(self._device)).mean(0))

    def _strengths(self, look: str) -> dict[str, float]:
        if (mixture := read_mixture(look)) is not None:
            return mixture
        try:
            embedding = embed_texts([look]).to(self._device)
        except UserError as error:
            raise UserError(f"{look!r:.60} is a caption, and not one of: {', '.join(LOOKS)}. {error}") from error
        strengths = _borne_out(_clear_answers(self.branch.read_text(embedding)[0]), look, embedding.cpu())
        # Nonsense gets a faint answer too, and unlike "a little fog" it is like no look's name.
        if max(strengths.values(), default=0) < _SURE and (embed_texts(LOOKS) @ embedding.cpu().T).max() < _ALIKE:
            strengths = {}
        if not strengths:
            raise UserError(f"{look!r:.60} is like none of the looks, which are: {', '.join(LOOKS)}.")
        return strengths


def _borne_out(strengths: dict[str, float], caption: str, embedding: torch.Tensor) -> dict[str, float]:
    """The head hears the sun in "after sundown". So a look stays only if it is named, or has the nearest phrase."""
    nearness = {name: float((phrases @ embedding.T).max()) for name, phrases in _phrase_embeddings().items()}
    if named := looks_named(caption):
        return {name: each for name, each in strengths.items() if name in named}
    nearest = max(nearness, key=nearness.__getitem__)
    return {nearest: max(strengths.values())} if nearest in strengths else {}


@cache
def _phrase_embeddings() -> dict[str, torch.Tensor]:
    return {name: embed_texts(phrases) for name, phrases in PHRASES.items() if name != NO_LOOK}


def _clear_answers(code: torch.Tensor) -> dict[str, float]:
    return {name: min(each, 1.0) for name, each in zip(LOOKS, code.tolist(), strict=True) if each >= _FAINTEST}
