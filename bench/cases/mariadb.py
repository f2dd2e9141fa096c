"""Retention's speed on InnoDB."""

from bench import rivals
from bench.data import Events, Workflows
from bench.lab import Lab
from bench.report import COUNTERS, TIMES, Figure, Result
from bench.rigs import MariaDbRig
from bench.sexton import policy

WORKFLOWS = 200_000
_EVENTS = 1_000_000

# Smaller is slower. Much larger, and the server reads the table in key order: the second rival.
_CASCADE_BATCH = 10_000


def one_table(lab: Lab) -> Result:
    data = Events(lab.scaled(_EVENTS))
    archiver = rivals.pt_archiver("events", "created_at", data.cutoff(0.5))
    config = policy("events", "created_at", data.cutoff(0.5))
    sexton, single = (
        s.contender(s.name, config) for s in (lab.sexton, lab.sexton.with_one_worker())
    )
    trials = lab.compare(MariaDbRig, data, [archiver, sexton, single])

    def figures() -> list[Figure]:
        theirs = trials[archiver.name].work.seconds
        return [
            Figure(
                "speed against pt-archiver", theirs / trials[sexton.name].work.seconds, at_least=2
            ),
            Figure("the same, with one worker", theirs / trials[single.name].work.seconds),
        ]

    title = f"half of {data.count:,} rows in one table expire, on MariaDB"
    return Result(title, {**TIMES, **COUNTERS}, trials.values(), figures)


def random_keys(lab: Lab) -> Result:
    data = Workflows(lab.scaled(WORKFLOWS))
    cutoff = data.cutoff_ms(0.5)
    by_time = rivals.cascade(cutoff, _CASCADE_BATCH)
    by_key = rivals.cascade_in_key_order(cutoff, _CASCADE_BATCH)
    sexton, keyed = lab.sexton.by_link(cutoff), lab.sexton.by_foreign_key(cutoff)
    unchecked = lab.sexton.with_checks_off(cutoff)
    trials = lab.compare(MariaDbRig, data, [by_time, by_key, sexton, keyed, unchecked])

    def figures() -> list[Figure]:
        theirs, ours = trials[by_time.name].work.seconds, trials[sexton.name].work.seconds
        return [
            Figure("speed against a cascade in time order", theirs / ours, at_least=3),
            Figure("the same, foreign key in force", theirs / trials[keyed.name].work.seconds),
            Figure("the same, with its checks off", theirs / trials[unchecked.name].work.seconds),
            Figure("speed against a cascade in key order", trials[by_key.name].work.seconds / ours),
        ]

    title = f"half of {data.count:,} workflows expire, on MariaDB"
    return Result(title, {**TIMES, **COUNTERS}, trials.values(), figures)
