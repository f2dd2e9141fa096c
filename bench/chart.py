"""The times of a few cases, as bars in an SVG."""

from collections.abc import Iterator, Mapping
from xml.sax.saxutils import escape

from bench.report import Result

CASES = ("scattered", "starved", "partitioned")

_WIDTH, _LABELS, _BARS, _LINE = 800, 290, 440, 20
_OURS, _THEIRS = "#1f6fb2", "#777"
_CAPTION = "Seconds: solid for the deletes, pale for VACUUM. Each case has its own scale."


def draw(results: Mapping[str, Result]) -> str:
    lines = [line for name in CASES if name in results for line in _case(name, results[name])]
    lines += ["", f"<text>{_CAPTION}</text>"]
    height = _LINE * (len(lines) + 1)
    placed = [
        f'<g transform="translate(10 {_LINE * number})">{line}</g>'
        for number, line in enumerate(lines)
        if line
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}"'
            ' font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            *placed,
            "</svg>\n",
        ]
    )


def _case(name: str, result: Result) -> Iterator[str]:
    yield ""
    yield f'<text font-weight="bold">{name}: {escape(result.title.replace("`", ""))}</text>'
    trials = list(result.trials)
    for trial in trials:
        scale = _BARS / max(each.work.seconds for each in trials)
        deletes, whole = scale * trial.work.delete_seconds, scale * trial.work.seconds
        bar = f'x="{_LABELS}" y="-12" height="15" fill="{_OURS if trial.work.plan else _THEIRS}"'
        yield (
            f'<text x="{_LABELS - 8}" text-anchor="end">{escape(trial.name)}</text>'
            f'<rect {bar} width="{whole:.1f}" opacity="0.35"/><rect {bar} width="{deletes:.1f}"/>'
            f'<text x="{_LABELS + whole + 6:.1f}">{trial.work.seconds:.1f}</text>'
        )
