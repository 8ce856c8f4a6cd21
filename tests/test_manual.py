"""The manual's links lead somewhere, its commands are real, and its examples run."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from hybrid.cli import app
from hybrid.frontends.window.settings import read_settings
from logic.world.action import Action
from logic.world.edits import read_edit
from tests.worlds import of_kind

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "renderer/weights/README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [text for own, text in fenced if own == language]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_flags_are_real(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)
    for line in re.findall(r"^hybrid-doom (.*)", "".join(blocks(page, "")), re.M):
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert {word for word in words if word[:2] == "--"} <= {
            flag for each in command.params for flag in (*each.opts, *each.secondary_opts)
        }, line


@pytest.mark.parametrize("name", ["README", "researchers", "api", "agents", "prompts", "speed"])
def test_the_python_examples_run(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    examples, names = blocks(next(page for page in PAGES if page.stem == name), "python"), {}
    assert examples
    for example in examples:
        exec(example, names)
    for environment in filter(None, map(names.get, ("env", "games"))):
        environment.close()


def test_the_designers_rules_bring_night_at_the_first_kill(native):
    engine = native("MAP01", blocks(ROOT / "docs/designers.md", "toml")[0])
    engine.edit([read_edit({"set": f"actors.{of_kind(engine, 'zombieman')[0].id}.health", "to": 0})])
    assert engine.step(Action()).look == "night, fog 0.5" and len(of_kind(engine, "wraith")) == 1


def test_the_settings_that_are_shown_are_read(tmp_path):
    (path := tmp_path / "settings.toml").write_text(blocks(ROOT / "docs/formats.md", "toml")[0])
    assert "lctrl" in read_settings(path).keys["fire"]
