#!/usr/bin/env python3
"""Draws the networks' times from compare.py's JSON as an SVG chart."""

import argparse
import json
from html import escape
from pathlib import Path

from report import Row
from suites import get_title

_SERIES = {
    "weft_ms": ("Weft", "#0b7285"),
    "compiled_ms": ("torch.compile + CUDA graph", "#e8590c"),
    "graph_ms": ("PyTorch CUDA graph", "#adb5bd"),
}
_MARGIN, _LABELS, _PANEL, _LONGEST_BAR, _BAR, _GAP, _TOP = 16, 120, 360, 230, 15, 14, 96


def text(x: float, y: float, content: str, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.1f}" y="{y:.1f}"{weight}>{escape(content)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{_BAR - 2}" fill="{colour}"/>'


def draw_bars(row: Row, series: list[str], x: int, y: int) -> list[str]:
    """Each group of bars has a scale of its own."""
    longest = max(row.get(key, 0) for key in series)
    shapes = []
    for place, key in enumerate(series):
        if key in row:
            top, width = y + place * _BAR, _LONGEST_BAR * row[key] / longest
            ours = key == "weft_ms"
            ratio = f" ({row['over_pytorch']:.2f}x)" if ours and "over_pytorch" in row else ""
            shapes.append(box(x, top, width, _SERIES[key][1]))
            shapes.append(text(x + width + 5, top + 11, f"{row[key]:.3f}{ratio}", bold=ours))
    return shapes


def draw(results: Row) -> str:
    rows = [row for row in results["cases"] if "batch" in row]
    names = list(dict.fromkeys(row["case"] for row in rows))
    batches = sorted({row["batch"] for row in rows})
    series = [key for key in _SERIES if any(key in row for row in rows)]
    pitch = len(series) * _BAR + _GAP
    width = _MARGIN + _LABELS + _PANEL * max(len(batches), 2)
    height = _TOP + pitch * len(names) + _MARGIN

    title = f"Milliseconds a run in float16 on {results['device']}; shorter is better"
    shapes = [text(_MARGIN, 26, title, bold=True)]
    x = _MARGIN
    for key in series:
        label, colour = _SERIES[key]
        if key == "weft_ms" and all("untuned_ms" in row for row in rows):
            label += ", tuned"
        shapes += [box(x, 40, _BAR - 2, colour), text(x + _BAR + 3, 51, label)]
        x += 7 * len(label) + 40
    lefts = {batch: _MARGIN + _LABELS + _PANEL * i for i, batch in enumerate(batches)}
    tops = {name: _TOP + pitch * i for i, name in enumerate(names)}
    shapes += [text(x, _TOP - 12, f"Batch {batch}", bold=True) for batch, x in lefts.items()]
    for name, y in tops.items():
        shapes.append(text(_MARGIN, y + (pitch - _GAP) / 2 + 3, get_title(name)))
    for row in rows:
        shapes += draw_bars(row, series, lefts[row["batch"]], tops[row["case"]])
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
            f' width="{width}" font-family="sans-serif" font-size="12" fill="#212529">',
            '<rect width="100%" height="100%" rx="6" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="written by compare.py --json")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    options = parser.parse_args()
    options.chart.write_text(draw(json.loads(options.results.read_text())), encoding="utf-8")


if __name__ == "__main__":
    main()
