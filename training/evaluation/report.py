"""A report as text, as JSON, and as one HTML page that needs no other file."""

import base64
import io
import itertools
import json
import re
import tomllib
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from logic.io.files import replacing
from training.evaluation.baselines import COPY_LAST, FROZEN, GREY, MOSAIC
from training.evaluation.columns import in_columns
from training.evaluation.settings import SETTINGS

Table = dict[str, dict[str, dict[str, Any]]]  # row, measure: its figures
FIGURES, PAGE = "report.json", "report.html"
_TEMPLATE = Path(__file__).with_name(PAGE)
_GLOSSARY = tomllib.loads(Path(__file__).with_name("measures.toml").read_text(encoding="utf-8"))
# A hue for each level, darker with more turned on.
_OF_SETTINGS = (
    "#f4837d",
    "#b3150d",
    "#f5b54a",
    "#b36b00",
    "#9fd99b",
    "#5bb75b",
    "#2f8f2f",
    "#0d5a14",
    "#7db8e8",
    "#0f4f9e",
)
_OF_BASELINES = {GREY: "#999999", FROZEN: "#555555", COPY_LAST: "#000000", MOSAIC: "#8c6d4f"}
_OF_OTHERS = ("#d01fd0", "#00a5b5", "#6a3fd0", "#a8a800", "#ff7bb5", "#00665e", "#c4a5f0", "#6b003e")


def as_text(report: dict[str, Any]) -> str:
    blocks = [
        in_columns([[title, *head[1:]], *rows]) + f"\nPlayed: {', '.join(report['played'][title])}."
        for title, (head, *rows) in _grids(report).items()
    ]
    if report["about"]["share"] != 1:
        blocks.append(f"This was {report['about']['share']:.0%} of the full length, so its figures are rough.")
    return "\n\n".join(blocks)


def write_report(folder: Path, report: dict[str, Any], clips: dict[str, str]) -> None:
    about, tables, grids = report["about"], report["tables"], _grids(report)
    colours, meanings = _colours(tables), {title: dict[str, list[str]]() for title in tables}
    for title, (head, *_) in grids.items():
        for measure in head[1:]:
            meanings[title].setdefault(about["metrics"].get(measure) or meaning_of(measure), []).append(measure)
    parts: dict[str, Any] = {
        "grids": grids,
        "played": report["played"],
        "meanings": meanings,
        "colours": colours,
        "clips": clips,
    }
    parts["sections"] = list(dict.fromkeys(re.split("[:,]", title)[0] for title in (*tables, *clips)))
    parts["charts"] = {title: _charts(table, colours) for title, table in tables.items()}
    parts["settings"] = {
        name.replace("_", " "): _plainly(value)
        for name, value in about.items()
        if name not in ("maps", "suites", "metrics")
    }
    template = jinja2.Environment(autoescape=True).from_string(_TEMPLATE.read_text(encoding="utf-8"))
    for name, text in ((FIGURES, json.dumps(report, indent=1)), (PAGE, template.render(about=about, **parts))):
        with replacing(folder / name) as temporary:
            temporary.write_text(text, encoding="utf-8")


def meaning_of(measure: str) -> str:
    """What it is and which way is better, by the longest beginning of its name that the glossary has."""
    return _GLOSSARY.get(max((name for name in _GLOSSARY if measure.startswith(name)), key=len, default=""), "")


def _plainly(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{name} {each}" for name, each in value.items()]
    return (", ".join(value) if isinstance(value, list) else "" if value is None else str(value)) or "none"


def _colours(tables: dict[str, Table]) -> dict[str, str]:
    """Our settings and the baselines have the same colours in every report, and other rows in every chart of one."""
    fixed = {each.name: colour for each, colour in zip(SETTINGS, _OF_SETTINGS, strict=True)} | _OF_BASELINES
    charted = [
        table for table in tables.values() if any("curve" in each for row in table.values() for each in row.values())
    ]
    others = dict.fromkeys(name for table in charted for name in table if name not in fixed)
    return fixed | dict(zip(others, itertools.cycle(_OF_OTHERS)))


def _grids(report: dict[str, Any]) -> dict[str, list[list[str]]]:
    grids = {}
    for title, table in report["tables"].items():
        measures = list(dict.fromkeys(measure for row in table.values() for measure in row))
        grids[title] = [["", *measures]]
        grids[title] += [[name, *(_cell(each, row.get(each)) for each in measures)] for name, row in table.items()]
    return grids


def _cell(measure: str, figures: dict[str, Any] | None) -> str:
    if figures is None:
        return ""
    digits = 2 if measure.startswith(("psnr", "%")) or figures["mean"] >= 2 else 3
    digits *= not (figures["count"] == 1 and figures["mean"].is_integer())  # a tally
    text = f"{figures['mean']:.{digits}f}"
    if figures["interval"] is not None:
        text += f" ±{figures['interval']:.{digits}f}"
    return f"{text} (p10 {figures['p10']:.1f})" if measure.startswith("psnr") else text


def _charts(table: Table, colours: dict[str, str]) -> dict[str, str]:
    """Each measure that was taken against time, with its intervals, as a data URL."""
    charts = {}
    for measure in dict.fromkeys(name for row in table.values() for name, each in row.items() if "curve" in each):
        curves = {name: row[measure]["curve"] for name, row in table.items() if "curve" in row.get(measure, ())}
        figure = Figure((4.2, 2.8 + 0.09 * len(curves)), layout="constrained")
        axes = figure.subplots()
        for name, curve in curves.items():
            seconds, means, halves = np.array(curve, float).T
            style = "--o" if name in _OF_BASELINES else "-o"
            axes.plot(seconds, means, style, markersize=3, color=colours[name], label=name[-36:].replace("$", r"\$"))
            axes.vlines(seconds, means - halves, means + halves, color=colours[name], alpha=0.3)
        axes.set(xlabel="seconds", ylabel=measure)
        figure.legend(loc="outside lower center", fontsize=7, ncols=2, frameon=False)
        figure.savefig(file := io.BytesIO(), format="png", dpi=150)
        charts[measure] = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    return charts
