"""A report as text, as JSON, and as one HTML page that needs no other file."""

import base64
import io
import json
from pathlib import Path
from typing import Any

import jinja2
from matplotlib import colormaps
from matplotlib.figure import Figure

from logic.io.files import replacing
from training.evaluation.columns import in_columns

Table = dict[str, dict[str, dict[str, Any]]]  # row, measure: its figures
FIGURES, PAGE = "report.json", "report.html"
_TEMPLATE = Path(__file__).with_name(PAGE)


def as_text(report: dict[str, Any]) -> str:
    blocks = [in_columns([[title, *head[1:]], *rows]) for title, (head, *rows) in _grids(report).items()]
    if report["about"]["share"] != 1:
        blocks.append(f"This was {report['about']['share']:.0%} of the full length, so its figures are rough.")
    return "\n\n".join(blocks)


def write_report(folder: Path, report: dict[str, Any], clips: dict[str, str]) -> None:
    charts = {title: _charts(table) for title, table in report["tables"].items()}
    template = jinja2.Environment(autoescape=True).from_string(_TEMPLATE.read_text(encoding="utf-8"))
    page = template.render(about=report["about"], grids=_grids(report), charts=charts, clips=clips)
    for name, text in ((FIGURES, json.dumps(report, indent=1)), (PAGE, page)):
        with replacing(folder / name) as temporary:
            temporary.write_text(text, encoding="utf-8")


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


def _charts(table: Table) -> dict[str, str]:
    """Each measure that was taken against time, as a data URL."""
    charts = {}
    for measure in dict.fromkeys(name for row in table.values() for name, each in row.items() if "curve" in each):
        figure = Figure((7.5, 3.4), layout="constrained")
        axes = figure.subplots()
        for index, (name, row) in enumerate(table.items()):
            if measure in row:
                axes.plot(*zip(*row[measure]["curve"], strict=True), label=name, color=colormaps["tab20"](index))
        axes.set(xlabel="seconds", ylabel=measure)
        figure.legend(loc="outside right upper", fontsize=8)
        figure.savefig(file := io.BytesIO(), format="png")
        charts[measure] = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    return charts
