"""Retention's speed on SQLite."""

from bench import rivals
from bench.data import Workflows
from bench.lab import Lab, fastest
from bench.report import TIMES, Figure, Result
from bench.rigs import SqliteRig

_WORKFLOWS = 100_000
_CASCADE_BATCHES = (1000, 10_000)


def half(lab: Lab) -> Result:
    data = Workflows(lab.scaled(_WORKFLOWS))
    cutoff = data.cutoff_ms(0.5)
    cascades = [rivals.cascade(cutoff, batch) for batch in _CASCADE_BATCHES]
    sexton = lab.sexton.by_foreign_key(cutoff)
    trials = lab.compare(SqliteRig, data, [*cascades, sexton])

    def figures() -> list[Figure]:
        speed = fastest(trials, cascades) / trials[sexton.name].work.seconds
        return [Figure("speed against the best cascade", speed, at_least=1)]

    title = f"half of {data.count:,} workflows expire, on SQLite in WAL mode"
    return Result(title, TIMES, trials.values(), figures)
