"""Draws programs' speeds as an SVG bar chart."""

from collections.abc import Mapping, Sequence
from xml.sax.saxutils import escape

_PEER, _OURS = "#e8710a", "#1a63c9"
_NAMES_WIDTH, _BARS_WIDTH, _WIDTH = 220, 420, 690
_TOP, _ROW, _BAR = 52, 17, 12


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" '
            f'fill="{colour}"/>')


def of_speeds(gains: Mapping[str, tuple[float, float]], peers: Sequence[str]) -> str:
    """Takes each program's gain with our compiler, and with the best of `peers`, or else 0."""
    scale = _BARS_WIDTH / max(1, *(gain for row in gains.values() for gain in row))
    height = _TOP + len(gains) * _ROW + 6
    shapes = [_box(0, 0, _WIDTH, height, "white"),
              _text(10, 20, "Our speed on x86-64 at -O2, over stock Clang 22's (the line)",
                    'font-size="14"')]
    if peers:
        shapes += [_box(10, 29, 3, _BAR, _PEER), _text(18, 39, f"The best of {', '.join(peers)}")]
    for number, (name, (ours, peer)) in enumerate(gains.items()):
        top = _TOP + number * _ROW
        shapes += [_text(_NAMES_WIDTH - 10, top + _BAR - 2, name, 'text-anchor="end"'),
                   _box(_NAMES_WIDTH, top, ours * scale, _BAR, _OURS),
                   _text(_NAMES_WIDTH + max(ours, peer, 1) * scale + 6, top + _BAR - 2,
                         f"{ours:.2f}")]
        if peer:
            shapes.append(_box(_NAMES_WIDTH + peer * scale - 1, top, 3, _BAR, _PEER))
    shapes.append(_box(_NAMES_WIDTH + scale, _TOP - 4, 1, len(gains) * _ROW + 4, "black"))
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            'font-family="sans-serif" font-size="12">\n' + "\n".join(shapes) + "\n</svg>\n")
