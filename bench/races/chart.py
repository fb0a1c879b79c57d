"""Draws speed-ups as horizontal bars, in SVG."""

import math
from html import escape

from races.table import Row

LABELS, PLOT, NOTES = 450, 440, 250
TOP, PITCH, BAR = 48, 24, 16
MET, MISSED, INK, GRID = "#4c8fc9", "#e69f00", "#222", "#ddd"


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" dy="0.35em" text-anchor="{anchor}" fill="{INK}">{escape(words)}</text>'


def box(x: float, middle: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{middle - height / 2:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def mark(x: float, middle: float) -> str:
    return box(x - 1, middle, 2, BAR + 4, INK)


def draw(rows: list[Row]) -> str:
    most = max([1, *(max(row.speed_up, row.target) for row in rows)])
    step = next(digit * 10**power for power in range(9) for digit in (1, 2, 5) if most <= 8 * digit * 10**power)
    end = step * math.ceil(most / step)
    width, bottom = LABELS + PLOT + NOTES, TOP + PITCH * len(rows)
    height = bottom + 32

    def place(ratio: float) -> float:
        return LABELS + PLOT * ratio / end

    shapes = [
        box(0, height / 2, width, height, "white"),
        text(LABELS - 10, 20, "Speed-up over the fastest peer", "end"),
    ]
    shapes += [mark(LABELS + 1, 20), text(LABELS + 10, 20, "target")]
    for x, colour, words in ((LABELS + 70, MET, "reached"), (LABELS + 165, MISSED, "missed")):
        shapes += [box(x, 20, BAR, BAR, colour), text(x + BAR + 6, 20, words)]
    for tick in range(0, end + 1, step):
        shapes.append(box(place(tick), (TOP + bottom) / 2, 1, bottom - TOP, GRID))
        shapes.append(text(place(tick), bottom + 14, f"{tick}x", "middle"))
    for number, row in enumerate(rows):
        y = TOP + PITCH * (number + 0.5)
        shapes.append(text(LABELS - 10, y, row.work.replace("`", ""), "end"))
        shapes.append(box(LABELS, y, place(row.speed_up) - LABELS, BAR, MISSED if row.too_slow else MET))
        shapes += [text(LABELS + PLOT + 50, y, f"{row.speed_up:.2f}x", "end"), text(LABELS + PLOT + 60, y, row.peer)]
        if row.target:
            shapes.append(mark(place(row.target), y))
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, *shapes, "</svg>\n"])
