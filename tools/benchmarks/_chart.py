"""Groups of bars as SVG. Each group has a scale of its own."""

from __future__ import annotations

from collections.abc import Mapping

_ROW, _LEFT, _LONGEST, _WIDTH = 22, 170, 460, 700


def bar_chart(groups: Mapping[str, Mapping[str, float]]) -> str:
    """The first bar of each group stands out."""
    parts, top = [], 0
    for title, bars in groups.items():
        top += _ROW + 8
        parts.append(f'<text x="10" y="{top}" font-weight="bold">{title}</text>')
        for position, (name, seconds) in enumerate(bars.items()):
            top += _ROW
            length = round(_LONGEST * seconds / max(bars.values()))
            colour = "#9aa5b1" if position else "#1f6feb"
            parts += [
                f'<text x="10" y="{top}">{name}</text>',
                f'<rect x="{_LEFT}" y="{top - 13}" width="{length}" height="16" fill="{colour}"/>',
                f'<text x="{_LEFT + length + 6}" y="{top}">{seconds:.1f} s</text>',
            ]
    size = f'width="{_WIDTH}" height="{top + 16}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
