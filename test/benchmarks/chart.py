"""Draws the speed of each project's builds as an SVG bar chart."""

from collections.abc import Iterator, Mapping
from statistics import geometric_mean
from xml.sax.saxutils import escape

from harness.tools import HarnessError

# Gains over stock Clang at -O2, by project and then by build.
Gains = Mapping[str, Mapping[str, float]]

_PEER, _OURS = "#9aa0a6", "#1a63c9"
# A title, the part that measures it, and each build's label and colour.
_PANELS = (
    ("At -O2", "speed", {"gcc": ("GCC 16", _PEER), "ours": ("Ours", _OURS)}),
    ("With a profile, ThinLTO and a layout", "pipeline",
     {"clang-bolt": ("Clang 22 and BOLT", _PEER), "ours-propeller": ("Ours", _OURS)}))
_NAMES_WIDTH, _PANEL_WIDTH, _BARS_WIDTH = 120, 330, 260
_TOP, _ROW, _BAR = 78, 34, 13


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" '
            f'fill="{colour}"/>')


def _with_mean(gains: Gains) -> Gains:
    builds = next(iter(gains.values()))
    return {**gains, "Geometric mean": {
        name: geometric_mean(row[name] for row in gains.values()) for name in builds}}


def _panel(left: int, title: str, gains: Gains, builds: Mapping[str, tuple[str, str]],
           scale: float) -> Iterator[str]:
    yield _text(left, 46, title, 'font-weight="bold"')
    for place, (name, (label, colour)) in enumerate(builds.items()):
        yield _box(left + place * 150, 56, 10, 10, colour)
        yield _text(left + place * 150 + 14, 65, label)
        for number, row in enumerate(gains.values()):
            top = _TOP + number * _ROW + place * (_BAR + 1)
            yield _box(left, top, row[name] * scale, _BAR, colour)
            yield _text(left + max(row[name], 1) * scale + 4, top + _BAR - 2, f"{row[name]:.2f}")
    yield _box(left + scale, _TOP - 4, 1, len(gains) * _ROW, "black")


def of_projects(parts: Mapping[str, Gains]) -> str:
    """A part is drawn if it was measured on the same projects as the speed at -O2."""
    if "speed" not in parts:
        raise HarnessError("the chart needs the figures of the part 'speed'")
    panels = [(title, _with_mean(parts[part]), builds) for title, part, builds in _PANELS
              if parts.get(part, {}).keys() == parts["speed"].keys()]
    names = list(panels[0][1])
    scale = _BARS_WIDTH / max(gain for _, gains, _ in panels for row in gains.values()
                              for gain in row.values())
    width, height = _NAMES_WIDTH + len(panels) * _PANEL_WIDTH, _TOP + len(names) * _ROW + 6
    shapes = [_box(0, 0, width, height, "white"),
              _text(10, 20, "Speed on x86-64, over stock Clang 22's at -O2 (the line)",
                    'font-size="14"')]
    shapes += [_text(_NAMES_WIDTH - 10, _TOP + number * _ROW + _BAR + 4, name, 'text-anchor="end"')
               for number, name in enumerate(names)]
    for place, (title, gains, builds) in enumerate(panels):
        shapes += _panel(_NAMES_WIDTH + place * _PANEL_WIDTH, title,
                         {name: gains[name] for name in names}, builds, scale)
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            'font-family="sans-serif" font-size="12">\n' + "\n".join(shapes) + "\n</svg>\n")
