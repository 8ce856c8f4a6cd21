"""`eval raters`: a blind test in which people pick the real clip of each pair, and the scoring of their answers."""

import itertools
import json
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any

import jinja2
import numpy as np
from PIL import Image
from scipy.stats import binomtest
from tqdm import tqdm

from logic.io.errors import UserError
from logic.io.files import make_folder, read_text, replacing
from logic.io.outputs import check_output_folder
from logic.world.action import TICS_PER_SECOND
from logic.world.camera import VIEW_HEIGHT, WIDTH
from training.evaluation.clips import as_clip
from training.evaluation.columns import in_columns
from training.evaluation.rollout import Rollout
from training.evaluation.settings import EvalConfig

PAGE, KEY = "raters.html", "raters-key.json"
_TEMPLATE = Path(__file__).with_name(PAGE)
_SECONDS = (1.6, 3.2)  # GameNGen's
_PAIRS_A_MAP, _TICS_BETWEEN = 4, 200
_WRAP = r"(?:[ =]*\r?\n[\s>]*)?"  # mail may break a line anywhere, and quote both parts
_NAME = rf"(?:[0-9a-f]{_WRAP}){{5}}[0-9a-f]"
_ANSWER = re.compile(rf"({_NAME}){_WRAP}-(?:((?:{_WRAP}[LR])+){_WRAP}-{_WRAP}({_NAME})|([LR]*))", re.IGNORECASE)


def write_test(config: EvalConfig, maps: Sequence[str], out: Path, overwrite: bool = False) -> Path:
    """Writes a test of the last setting in `config`. Returns the page, which does not reveal which side is real."""
    check_output_folder(out, overwrite, replaces=[PAGE, KEY])
    model = config.open()[1].model  # so that a mistake leaves no folder behind
    make_folder(out)
    random, code, setting = secrets.SystemRandom(), secrets.token_hex(3), config.settings[-1]
    pairs = [pair for name in tqdm(maps, "playing") for pair in _pairs(config, name, random)]
    random.shuffle(pairs)
    seconds, sides, clips = zip(*pairs, strict=True)
    page = jinja2.Environment(autoescape=True).from_string(_TEMPLATE.read_text(encoding="utf-8"))
    rated: dict[str, Any] = {
        "setting": setting.name,
        "model": "its own" if setting.external else model.identity,
        "steps": config.steps,
    }
    rated |= {"guidance": asdict(config.guidance), "hide": list(config.hide), "maps": list(maps)}
    key = {"code": code, "real": "".join(sides), "seconds": seconds, "rated": rated}
    # Both are written before either is put in place, since a page is of no use with another test's key.
    with replacing(out / PAGE) as new_page, replacing(out / KEY) as new_key:
        new_page.write_text(page.render(code=code, pairs=clips, width=WIDTH, height=VIEW_HEIGHT), encoding="utf-8")
        new_key.write_text(json.dumps(key), encoding="utf-8")
    return out / PAGE


def find_test(folder: Path, answers: Path) -> Path:
    """The folder, among those in `folder`, of the test that `answers` answer."""
    code, _ = _read_answers(answers)[0]
    for key in folder.glob(f"*/{KEY}"):
        if f'"{code}"'.encode() in key.read_bytes():
            return key.parent
    raise UserError(f"{answers}: answers test {code}, which is not in {folder}. Name its folder with --out.")


def score_answers(out: Path, answers: Path) -> dict[str, Any]:
    """`answers` has the line that the page gave each rater. Any other text in it is passed over."""
    try:
        key = json.loads((out / KEY).read_bytes())
        code, real, lengths = key["code"], key["real"], key["seconds"]
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{out / KEY}: is damaged.") from error
    given = _read_answers(answers, code)
    for own, sides in given:
        if own != code or len(sides) != len(real):
            raise UserError(
                f"{answers}: {own}-{sides} is not a whole answer to test {code}, which has {len(real)} pairs."
            )
    figures = {}
    for seconds in sorted(set(lengths)):
        right = [sides[at] == real[at] for _, sides in given for at, length in enumerate(lengths) if length == seconds]
        interval = binomtest(sum(right), len(right)).proportion_ci(method="wilson")
        shares = {"% right": sum(right) / len(right), "95% from": interval.low, "to": interval.high}
        figures[f"{seconds} s"] = {"answers": len(right)} | {name: 100 * float(each) for name, each in shares.items()}
    return {"rated": key.get("rated", {}), "raters": len(given), "clips": figures}


def as_text(scored: dict[str, Any]) -> str:
    rows = [[length, *(f"{value:.0f}" for value in figures.values())] for length, figures in scored["clips"].items()]
    table = in_columns([["clips of", *next(iter(scored["clips"].values()))], *rows])
    rated = "; ".join(f"{name}: {json.dumps(value)}" for name, value in scored["rated"].items())
    note = f"Raters: {scored['raters']}. Guessing gives 50%. The interval takes answers to be independent."
    return f"Rated: {rated or 'not recorded'}\n\n{table}\n\n{note}"


def _read_answers(path: Path, test: str = "") -> list[tuple[str, str]]:
    """Returns the test's code and the chosen sides for each rater. What is left of a line of `test` counts too."""
    by_rater: dict[str, tuple[str, str]] = {}
    text = read_text(path)
    for match in _ANSWER.finditer(text):
        code, sides, rater, unsigned = (re.sub(r"\W", "", each or "").lower() for each in match.groups())
        answer = code, (sides or unsigned).upper()
        is_quoted = text[text.rfind("\n", 0, match.start()) + 1 : match.start()].lstrip().startswith(">")
        counts = (answer[1] or code == test) and (rater or not (is_quoted and answer in by_rater.values()))
        if counts and by_rater.setdefault(rater or str(match.start()), answer) != answer:
            raise UserError(f"{path}: rater {rater} has answered twice, differently. Keep one of the lines.")
    if not by_rater:
        raise UserError(f"{path}: holds no answers, which look like 3fa9c1-LRRL-07be42.")
    return list(by_rater.values())


def _pairs(config: EvalConfig, map_name: str, random: Random) -> Iterator[tuple[float, str, str]]:
    """Yields each pair's length, its real side, and one file that holds both clips, since their sizes would tell.

    The status bar is left out: its face is not part of the state, and would give the real game away.
    """
    with Rollout(config, map_name, config.settings[-1:]) as rollout:
        script = rollout.script(60 * TICS_PER_SECOND)
        for seconds in itertools.islice(itertools.cycle(_SECONDS), config.scaled(_PAIRS_A_MAP, least=2)):
            for tic in itertools.islice(script, config.scaled(_TICS_BETWEEN)):
                rollout.step(*tic)
            side, sheets = random.choice("LR"), []
            for tic in itertools.islice(script, round(seconds * TICS_PER_SECOND)):
                (drawing,) = rollout.step(*tic).values()
                views = [rollout.truth[:VIEW_HEIGHT], drawing.frame[:VIEW_HEIGHT]]
                sheets.append(Image.fromarray(np.vstack(views if side == "L" else views[::-1])))
            yield seconds, side, as_clip(sheets, 1)
