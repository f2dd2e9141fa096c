"""The results, and their Markdown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bench.lab import Trial

Columns = Mapping[str, Callable[[Trial], str]]

MEGABYTE = 1 << 20

TIMES: Columns = {
    "Rows": lambda trial: f"{trial.rows_deleted:,}",
    "Seconds": lambda trial: f"{trial.work.seconds:.2f}",
}
VACUUM: Columns = {
    "Deletes": lambda trial: f"{trial.work.delete_seconds:.2f}",
    "VACUUM": lambda trial: f"{trial.work.vacuum_seconds:.2f}",
}
COUNTERS: Columns = {
    "Blocks touched": lambda trial: f"{trial.counters.blocks_touched:,}" if trial.counters else "",
    "Blocks read": lambda trial: f"{trial.counters.blocks_read:,}" if trial.counters else "",
    "WAL, MB": lambda trial: f"{trial.counters.log_bytes / MEGABYTE:.0f}" if trial.counters else "",
}


@dataclass(frozen=True)
class Figure:
    """A headline number, with its target if it has one."""

    what: str
    value: float
    unit: str = " times"
    at_least: float | None = None
    at_most: float | None = None

    def cells(self) -> list[str]:
        measured = f"{round(self.value, 2):g}{self.unit}"
        if self.at_least is not None:
            target, met = f"at least {self.at_least:g}", self.value >= self.at_least
        elif self.at_most is not None:
            target, met = f"at most {self.at_most:g}", self.value <= self.at_most
        else:
            return [self.what, measured, "", ""]
        return [self.what, measured, target, "met" if met else "**missed**"]


@dataclass(frozen=True)
class Result:
    title: str
    columns: Columns
    trials: Iterable[Trial]
    # Called only if every contender ran.
    figures: Callable[[], Sequence[Figure]]


def summary(results: Mapping[str, Result]) -> str:
    rows = [[f"`{name}`", *each.cells()] for name, r in results.items() for each in r.figures()]
    return _table(["Case", "Sexton's", "Measured", "Target", ""], rows, text_columns=5)


def details(name: str, result: Result) -> str:
    rows = [[t.name, *(cell(t) for cell in result.columns.values())] for t in result.trials]
    return f"**`{name}`**: {result.title}\n\n" + _table(["", *result.columns], rows, text_columns=1)


def _table(header: list[str], rows: list[list[str]], text_columns: int) -> str:
    rule = ["---" if column < text_columns else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])
