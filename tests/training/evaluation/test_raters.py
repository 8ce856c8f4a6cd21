import base64
import io
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from logic.io.errors import UserError
from tests.training.evaluation.test_external_models import black
from training.benchmarks.browser import chromium_page
from training.evaluation import raters
from training.evaluation.settings import EvalConfig


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A test of a model that draws black."""
    home = tmp_path_factory.mktemp("raters")
    raters.write_test(EvalConfig(settings=black(home), share=0.01), ["MAP02"], home / "test")
    return home / "test"


def score(folder, text):
    (path := folder.parent / "answers.txt").write_text(text)
    scored = raters.score_answers(folder, path)
    return scored["raters"], [each["% right"] for each in scored["clips"].values()]


def test_each_pair_is_one_file_with_no_status_bar_and_the_key_names_what_was_rated(folder):
    key, page = json.loads((folder / raters.KEY).read_text()), (folder / raters.PAGE).read_text()
    pairs = [np.array(Image.open(io.BytesIO(base64.b64decode(each)))) for each in re.findall('base64,(.*?)"', page)]
    assert {each.shape[:2] for each in pairs} == {(2 * 208, 320)} and "Black" not in page
    assert "".join("LR"[int(each[208:].mean() > each[:208].mean())] for each in pairs) == key["real"]
    (folder.parent / "answers.txt").write_text(f"{key['code']}-LL")
    assert "mine.py:Black" in raters.as_text(raters.score_answers(folder, folder.parent / "answers.txt"))
    with pytest.raises(UserError, match="already holds raters-key.json.*--force"):
        raters.write_test(EvalConfig(), ["MAP02"], folder)


def test_a_wrapped_line_counts_and_a_quoted_one_counts_once(folder):
    key = json.loads((folder / raters.KEY).read_text())
    keen, contrary = (f"{key['code']}-{key['real'].translate(str.maketrans('LR', each))}" for each in ("LR", "RL"))
    line = f"{keen}-07be42"
    for at in range(1, len(line)):
        wrapped = f"\ufeffHere: {line[:at].lower()}\r\n{line[at:]}\r\nRegards\n> {line[:at]}\n> {line[at:]}\n"
        assert score(folder, f"{wrapped}{contrary}-00000a") == (2, [50, 50])
    assert score(folder, f"{keen}\n> {keen}\n{keen}") == (2, [100, 100])
    for text, cause in (
        (line[:8], "not a whole answer"),
        (f"{line} {line[:7]}", "not a whole"),
        (f"{line} {contrary}-07be42", "twice"),
    ):
        with pytest.raises(UserError, match=cause):
            score(folder, text)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_phone_stacks_the_clips_and_answers_outlive_a_reload_and_can_be_undone(folder):
    real = json.loads((folder / raters.KEY).read_text())["real"]
    with chromium_page() as page:
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto((folder / raters.PAGE).as_uri())
        first, second = (each.bounding_box() for each in page.locator("img").all())
        assert first["width"] >= 320 and second["y"] >= first["y"] + first["height"]
        shots = [np.mean(Image.open(io.BytesIO(each.screenshot())).convert("L")) for each in page.locator("img").all()]
        assert "LR"[np.argmax(shots)] == real[0]
        page.click(f"[value={'LR'[real[0] == 'L']}]"), page.click("#undo"), page.click(f"[value={real[0]}]")
        page.reload()
        page.click(f"[value={real[1]}]")
        line = page.inner_text("output")
        page.click("#again"), page.click(f"[value={real[0]}]"), page.click(f"[value={real[1]}]")
        assert score(folder, f"{line}\n{page.inner_text('output')}") == (2, [100, 100])
