"""Draws the ratios that scripts/bench has recorded. usage: chart.py FILE.svg"""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import method

# Each keeps a contrast of 3 or more on a white page and on a black one, so the chart needs no background.
INK = "#76808b"
COLOURS = ["#2f81f7", "#d1730a", "#2a9d56", "#a371f7"]
# In pixels. A letter's width is a generous one for the font's size.
MARGIN, HEADER, BAR, GAP, PLOT, FIGURES, LETTER = 12, 70, 13, 9, 380, 96, 7


def add(parent: ElementTree.Element, tag: str, text: str | None = None, **attributes: float | str) -> None:
    written = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 1):g}"
        for name, value in attributes.items()
    }
    ElementTree.SubElement(parent, tag, written).text = text and "".join(filter(str.isprintable, text))


def draw(results: Sequence[method.Result]) -> str:
    """A bar from 1x to each mean, on a logarithmic axis, with a dot at the lowest case."""
    names = list(dict.fromkeys(result.name for result in results))
    thread_counts = sorted({result.threads for result in results})
    colours = {threads: COLOURS[i % len(COLOURS)] for i, threads in enumerate(thread_counts)}
    octaves = [math.log2(ratio) for result in results for ratio in (result.mean, result.lowest)]
    first, last = min(-1, math.floor(min(octaves))), max(1, math.ceil(max(octaves)))
    left = 2 * MARGIN + LETTER * max(map(len, names))
    width = max(left + PLOT + FIGURES + 2 * MARGIN, 2 * MARGIN + FIGURES * len(colours))
    bottom = HEADER + BAR * len(results) + GAP * len(names)
    height = bottom + 2 * MARGIN

    def x_of(ratio: float) -> float:
        return left + PLOT * (math.log2(ratio) - first) / (last - first)

    page = {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {width} {height}", "width": str(width)}
    svg = ElementTree.Element("svg", page | {"font-family": "sans-serif", "font-size": "12", "fill": INK})
    title = "Times as fast as the fastest peer"
    add(svg, "title", title)
    add(svg, "text", title, x=MARGIN, y=20, font_size=14, font_weight="bold")
    add(svg, "text", "Each bar is a list's geometric mean, and each dot its lowest case.", x=MARGIN, y=38)
    for i, (threads, colour) in enumerate(colours.items()):
        add(svg, "rect", x=MARGIN + i * FIGURES, y=47, width=10, height=10, rx=2, fill=colour)
        add(svg, "text", f"{threads} thread{'s' * (threads > 1)}", x=MARGIN + i * FIGURES + 15, y=56)

    for octave in range(first, last + 1):
        x = x_of(2**octave)
        add(svg, "line", x1=x, x2=x, y1=HEADER - GAP / 2, y2=bottom, stroke=INK, opacity=0.3 if octave else 1)
        add(svg, "text", f"{2**octave:g}×", x=x, y=bottom + 15, text_anchor="middle")

    y = HEADER
    for name in names:
        bars = sorted(result for result in results if result.name == name)
        add(svg, "text", name, x=left - MARGIN, y=y + BAR * len(bars) / 2 + 4, text_anchor="end")
        for bar in bars:
            start, end = sorted((x_of(1), x_of(bar.mean)))
            add(svg, "rect", x=start, y=y + 1, width=max(end - start, 1), height=BAR - 2, fill=colours[bar.threads])
            # Pale inside, so that it shows on its own bar too.
            add(svg, "circle", cx=x_of(bar.lowest), cy=y + BAR / 2, r=3, fill="#fff", stroke=colours[bar.threads])
            add(svg, "text", f"{bar.mean:.2f}× ({bar.lowest:.2f})", x=left + PLOT + MARGIN, y=y + BAR - 2)
            y += BAR
        y += GAP
    ElementTree.indent(svg)
    return ElementTree.tostring(svg, encoding="unicode") + "\n"


def main(file: str) -> None:
    results = method.recorded()
    if not results:
        sys.exit("bench: there is nothing to draw. Time a whole list first.")
    try:
        Path(file).write_text(draw(results), encoding="utf-8")
    except OSError as error:
        sys.exit(f"bench: cannot write {file}: {error.strerror}")


if __name__ == "__main__":
    main(sys.argv[1])
