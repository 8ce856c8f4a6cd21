import base64
import io
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.launcher import launch
from tests.training.evaluation.test_external_models import LAST_FRAME
from training.benchmarks.browser import chromium_page
from training.evaluation import metrics
from training.evaluation.baselines import FROZEN, GREY
from training.evaluation.report import write_report
from training.evaluation.settings import DEFAULT

METRIC = 'def brightness(frame, truth):\n    """Mean <b>grey</b>. Higher is brighter."""\n    return frame.mean()\n'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "mine.py").write_text(METRIC)
    line = "eval quality counters control elsewhere --map map09 --share 0.01 --no-features --guidance 1.5 --out r"
    own = ["--world-model", LAST_FRAME, "--metric", "mine.py:brightness", "--rollouts", "frames", "--hide", "keys"]
    assert (result := launch([*line.split(), *own, "--workers", "1"], folder)).returncode == 0, result.stderr
    return folder


def test_every_table_has_the_constants_and_says_what_it_played_and_what_it_measures(folder):
    report, page = json.loads((folder / "r/report.json").read_text()), (folder / "r/report.html").read_text()
    tables = report["tables"]
    assert all({GREY, FROZEN} <= rows.keys() for title, rows in tables.items() if "denoising" not in title)
    assert {DEFAULT.name, LAST_FRAME} <= tables["quality: teacher-forced"].keys()
    assert (report["played"]["elsewhere"], report["played"]["control"]) == (["E1M1 of freedoom1.wad"], ["MAP09"])
    assert tables["quality: closed loop"][GREY]["your brightness"]["mean"] == 64 and "&lt;b&gt;grey" in page
    assert tables["control"][LAST_FRAME]["% nearest its own outcome"]["interval"] is not None
    assert "actions 1.5" in page and "<dd>keys</dd>" in page and "<dd></dd>" not in page
    assert set(re.findall(r'(?:src|href)="([^;"]*)', page)) == {"data:image/png", "data:image/webp"}


def test_the_rollouts_are_the_frames_that_were_scored(folder):
    ours, real = (sorted((folder / "frames/MAP09" / row).glob("*.png")) for row in (DEFAULT.name, "ViZDoom"))
    figures = [metrics.psnr(*(np.array(Image.open(each)) for each in pair)) for pair in zip(ours, real, strict=True)]
    scored = json.loads((folder / "r/report.json").read_text())["tables"]["quality: closed loop"][DEFAULT.name]
    assert np.mean(figures) == pytest.approx(scored["psnr"]["mean"]) and len(figures) == 21


def test_a_row_keeps_its_colour_and_one_point_is_drawn(folder, tmp_path):
    report = json.loads((folder / "r/report.json").read_text())
    rows, colours = report["tables"]["quality: closed loop"], []
    for names in ([DEFAULT.name], [GREY, DEFAULT.name]):
        assert len(rows[DEFAULT.name]["ssim"]["curve"]) == 1
        report["tables"] = {"quality: closed loop": {name: {"ssim": rows[name]["ssim"]} for name in names}}
        write_report(tmp_path, report, {})
        page = (tmp_path / "report.html").read_text()
        colours.append(colour := re.search(rf'background: #(\w+)"></span>{re.escape(DEFAULT.name)}', page)[1])
        chart = np.array(Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', page)[1]))))
        assert (chart[: len(chart) * 3 // 4, :, :3] == [*bytes.fromhex(colour)]).all(2).any()
    assert colours[0] == colours[1]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_nothing_on_the_page_is_wider_than_a_phone(folder):
    with chromium_page() as page:
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto((folder / "r/report.html").as_uri())
        assert (
            page.evaluate("Math.max(...[...document.querySelectorAll('*')].map(e => e.getBoundingClientRect().right))")
            <= 390
        )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--metric bad.py:text", "must return a finite number"),
        ("--metric bad.py:gone", "metric bad.py:gone cannot be loaded"),
        ("--hide pose --setting geometry", "pose can be hidden only"),
        ("--quick --share 0.5", "cannot go with --quick"),
        ("--rollouts . --out ../elsewhere", "--force"),
    ],
)
def test_a_mistake_is_refused_before_any_work(flags, cause, command):
    (command.folder / "bad.py").write_text("def text(frame, truth):\n    return 'good'\n")
    result = command("eval", "quality", "--no-features", *flags.split())
    assert result.returncode == 2 and cause in result.stderr and "evaluating" not in result.stderr
