"""`looks`: the branch against painted targets, from captions that it was not trained on."""

import tomllib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch

from logic.io.errors import UserError
from logic.world.action import TICS_PER_SECOND
from logic.world.camera import VIEW_HEIGHT, WIDTH
from logic.world.decor import Decor
from logic.world.looks import LOOKS
from logic.world.view import View
from renderer.looks.hints import build_hints
from renderer.text_encoder import embed_texts
from training.evaluation.metrics import psnr
from training.evaluation.rollout import Rollout
from training.evaluation.scores import Scores
from training.evaluation.settings import DEFAULT, EvalConfig
from training.train.looks.targets import paint, with_glow

TABLE, CAPTIONED, NAMED, PLAIN = "looks", "psnr, from a caption", "psnr, by name", "psnr, no branch"
CAPTIONS = tomllib.loads((Path(__file__).parents[1] / "cases" / "captions.toml").read_text(encoding="utf-8"))
_EVERY = 70  # tics


def run(config: EvalConfig, map_name: str) -> Scores:
    scores = Scores(map_name)
    embed_texts(["fog"])  # a missing extra must not be scored as a caption that was not understood
    with Rollout(config, map_name, [DEFAULT]) as rollout:
        stylist, appearance = rollout.pipeline.stylist, rollout.streams[DEFAULT.name].appearance
        for tic, (action, commands) in enumerate(rollout.script(config.scaled(60 * TICS_PER_SECOND, least=_EVERY)), 1):
            drawing, view = rollout.step(action, commands)[DEFAULT.name], View.of(rollout.state)
            if tic % _EVERY:
                continue
            lit = replace(rollout.state, decor=Decor("lamplight"))
            real = with_glow(build_hints(rollout.truth, drawing.gbuffer, lit, view, appearance), rollout.truth)
            for name, captions in CAPTIONS.items():
                code = torch.tensor([[float(each == name) for each in LOOKS]])
                target = paint(torch.from_numpy(real).flatten(0, 1)[None] / 255, code)
                target_frame = (target * 255 + 0.5).byte().view(VIEW_HEIGHT, WIDTH, 3).numpy()
                for measure, look in ((CAPTIONED, captions[tic // _EVERY % len(captions)]), (NAMED, name), (PLAIN, "")):
                    frame = drawing.frame  # which is what a caption that is refused leaves
                    with suppress(UserError):
                        frame = stylist.style(frame, drawing.gbuffer, replace(lit, decor=Decor(look)), view, appearance)
                    scores.add(TABLE, name, measure, psnr(frame, target_frame))
    return scores
