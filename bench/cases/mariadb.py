"""Retention's speed on InnoDB."""

from bench import rivals
from bench.data import Events, Workflows
from bench.lab import Lab, fastest
from bench.report import COUNTERS, TIMES, Figure, Result
from bench.rigs import MariaDbRig
from bench.sexton import policy

WORKFLOWS = 100_000
_EVENTS = 1_000_000
_CASCADE_BATCHES = (1000, 10_000)


def one_table(lab: Lab) -> Result:
    data = Events(lab.scaled(_EVENTS))
    archiver = rivals.pt_archiver("events", "created_at", data.cutoff(0.5))
    sexton = lab.sexton.contender("Sexton", policy("events", "created_at", data.cutoff(0.5)))
    trials = lab.compare(MariaDbRig, data, [archiver, sexton])

    def figures() -> list[Figure]:
        speed = trials[archiver.name].work.seconds / trials[sexton.name].work.seconds
        return [Figure("speed against pt-archiver", speed, at_least=2)]

    title = f"half of {data.count:,} rows in one table expire, on MariaDB"
    return Result(title, {**TIMES, **COUNTERS}, trials.values(), figures)


def random_keys(lab: Lab) -> Result:
    data = Workflows(lab.scaled(WORKFLOWS))
    cutoff = data.cutoff_ms(0.5)
    cascades = [rivals.cascade(cutoff, batch) for batch in _CASCADE_BATCHES]
    by_key = rivals.cascade_in_key_order(cutoff, max(_CASCADE_BATCHES))
    sexton, keyed = lab.sexton.by_link(cutoff), lab.sexton.by_foreign_key(cutoff)
    trials = lab.compare(MariaDbRig, data, [*cascades, by_key, sexton, keyed])

    def figures() -> list[Figure]:
        best, ours = fastest(trials, cascades), trials[sexton.name].work.seconds
        return [
            Figure("speed against the best cascade in time order", best / ours, at_least=3),
            Figure("the same, foreign key in force", best / trials[keyed.name].work.seconds),
            Figure("speed against a cascade in key order", trials[by_key.name].work.seconds / ours),
        ]

    title = f"half of {data.count:,} workflows expire, on MariaDB"
    return Result(title, {**TIMES, **COUNTERS}, trials.values(), figures)
