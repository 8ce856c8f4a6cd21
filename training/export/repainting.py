"""Paints a frame anew through a diffusers ControlNet pipeline."""

import inspect
from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image

from logic.io.errors import UserError
from logic.io.extras import require
from renderer.devices import choose_device

_STRENGTH, _WIDTH_STEP = 0.8, 16


@dataclass(frozen=True)
class Repaint:
    """The options of `export --repaint`."""

    pipeline: str  # a hub name or a folder
    controlnet: str | None = None  # likewise, if the pipeline has none of its own
    condition: str = "depth"
    prompt: str = ""
    steps: int = 20
    width: int = 640
    strength: float | None = None  # for an image-to-image pipeline, which otherwise gets 0.8
    seed: int = 0
    device: str = "auto"


class Repainter:
    """Runs a ControlNet pipeline on one frame at a time."""

    def __init__(self, how: Repaint) -> None:
        if how.width % _WIDTH_STEP:
            raise UserError(f"--width must be a multiple of {_WIDTH_STEP}, not {how.width}.")
        self._how, self._size = how, (how.width, max(round(how.width * 0.65 / _WIDTH_STEP), 1) * _WIDTH_STEP)
        self._pipeline = _load(how).to(choose_device(how.device))
        self._pipeline.set_progress_bar_config(disable=True)
        self._takes = inspect.signature(self._pipeline.__call__).parameters
        if how.strength is not None and "strength" not in self._takes:
            raise UserError(f"--strength is for an image-to-image pipeline, which {how.pipeline} is not.")

    def __call__(self, frame: Image.Image, condition: Image.Image) -> Image.Image:
        """Every frame starts from the same noise, which keeps a clip steadier."""
        how, (width, height) = self._how, self._size
        frame, condition = (each.resize(self._size, Image.Resampling.NEAREST) for each in (frame, condition))
        # Pipelines that also take a picture to start from call the condition `control_image`, and others `image`.
        given: dict[str, Any] = {
            "image": frame if "control_image" in self._takes else condition,
            "control_image": condition,
        }
        strength = _STRENGTH if how.strength is None else how.strength
        given |= {"strength": strength, "width": width, "height": height, "num_inference_steps": how.steps}
        given |= {"prompt": how.prompt, "generator": torch.Generator().manual_seed(how.seed)}
        return self._pipeline(**{name: value for name, value in given.items() if name in self._takes}).images[0]


def _load(how: Repaint) -> Any:
    require("transformers")
    import diffusers

    try:
        if how.controlnet:
            controlnet = diffusers.AutoModel.from_pretrained(how.controlnet)
            return diffusers.AutoPipelineForText2Image.from_pretrained(how.pipeline, controlnet=controlnet)
        pipeline = diffusers.DiffusionPipeline.from_pretrained(how.pipeline)
    except (OSError, ValueError, KeyError, AttributeError) as error:
        raise UserError(
            f"{' with '.join(filter(None, (how.pipeline, how.controlnet)))}: cannot be loaded: {error!s:.300}"
        ) from error
    if getattr(pipeline, "controlnet", None) is None:
        raise UserError(f"{how.pipeline}: has no ControlNet. Name one with --controlnet.")
    return pipeline
