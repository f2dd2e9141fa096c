"""Retention's speed on PostgreSQL."""

from dataclasses import replace
from statistics import median

from bench import rivals
from bench.contender import Contender, Work
from bench.data import DbosWorkflows, Workflows
from bench.lab import Lab, Trial, fastest
from bench.report import COUNTERS, MEGABYTE, TIMES, VACUUM, Columns, Figure, Result
from bench.rigs import PostgresRig
from dbos import Dbos, example_config
from servers import Database

WORKFLOWS = 400_000
DBOS_WORKFLOWS = 200_000
_CASCADE_BATCHES = (1000, 10_000, 100_000)

# The `snapshot` case fixes the size of its batches, because sizing by time would hide a slowdown.
_SNAPSHOT_BATCHES = 200
_BATCHES_COMPARED = 20
_AS_QUICK = 1.25  # allows for the noise between runs


def half(lab: Lab) -> Result:
    data = Workflows(lab.scaled(WORKFLOWS))
    cutoff = data.cutoff_ms(0.5)
    cascades = [rivals.cascade(cutoff, batch) for batch in _CASCADE_BATCHES]
    floor = rivals.floor(cutoff)
    sexton, keyed = lab.sexton.by_link(cutoff), lab.sexton.by_foreign_key(cutoff)
    single = lab.sexton.with_one_worker().by_link(cutoff)
    unchecked = lab.sexton.with_checks_off(cutoff)
    contenders = (*cascades, floor, sexton, single, unchecked, keyed)
    trials = lab.compare(PostgresRig, data, [rivals.then_vacuum(each) for each in contenders])

    def figures() -> list[Figure]:
        best, ours = fastest(trials, cascades), trials[sexton.name].work
        over_floor = ours.delete_seconds / trials[floor.name].work.delete_seconds
        return [
            Figure("speed against the best cascade", best / ours.seconds, at_least=2),
            Figure("the same, with one worker", best / trials[single.name].work.seconds),
            Figure(
                "the same, foreign key in force, checks off",
                best / trials[unchecked.name].work.seconds,
                at_least=2,
            ),
            Figure(
                "the same, for a role that may not",
                best / trials[keyed.name].work.seconds,
                at_least=1,
            ),
            Figure("time for the deletes against the floor", over_floor, at_most=1.8),
        ]

    title = f"half of {data.count:,} workflows expire, on PostgreSQL"
    return Result(title, {**TIMES, **VACUUM, **COUNTERS}, trials.values(), figures)


def steady(lab: Lab) -> Result:
    dbos = Dbos(lab.options.build / "dbos")
    data = DbosWorkflows(lab.scaled(DBOS_WORKFLOWS), dbos)
    cutoffs = [data.cutoff_ms(0.02 * number) for number in range(1, 11)]
    collector = rivals.dbos_collector(dbos, cutoffs)
    sexton = lab.sexton.contender("Sexton", *map(example_config, cutoffs))
    trials = lab.compare(PostgresRig, data, [rivals.then_vacuum(c) for c in (collector, sexton)])

    def figures() -> list[Figure]:
        speed = trials[collector.name].work.seconds / trials[sexton.name].work.seconds
        return [Figure("speed against DBOS's collector", speed, at_least=5)]

    title = f"ten passes of 2% over {data.count:,} workflows in DBOS's schema"
    return Result(title, {**TIMES, **VACUUM, **COUNTERS}, trials.values(), figures)


def snapshot(lab: Lab) -> Result:
    data = Workflows(lab.scaled(WORKFLOWS))
    cutoff = data.cutoff_ms(0.5)
    batch = data.count // 2 // _SNAPSHOT_BATCHES
    sexton = lab.sexton.by_link(cutoff, f"batch: {{size: {batch}}}\n")
    contenders = [rivals.cascade_from_the_start(cutoff, batch), sexton]
    trials = lab.compare(PostgresRig, data, [_under_snapshot(each) for each in contenders])

    def figures() -> list[Figure]:
        slowdown = _last_batches(trials[sexton.name]) / _first_batches(trials[sexton.name])
        return [Figure("time for the last batches against the first", slowdown, at_most=_AS_QUICK)]

    batches: Columns = {
        "First batches, ms": lambda trial: f"{1000 * _first_batches(trial):.1f}",
        "Last batches, ms": lambda trial: f"{1000 * _last_batches(trial):.1f}",
    }
    title = f"as `half`, under an old snapshot, {batch:,} workflows a batch"
    return Result(title, {**TIMES, **batches, **COUNTERS}, trials.values(), figures)


def tenfold(lab: Lab) -> Result:
    count = lab.scaled(WORKFLOWS // 4)
    small, large = _floor_and_sexton(lab, count), _floor_and_sexton(lab, 10 * count)

    def figures() -> list[Figure]:
        before, after = small[-1], large[-1]
        peak = after.work.peak_bytes
        return [
            Figure("growth in time per row", _row_time(after) / _row_time(before), at_most=1.3),
            Figure("the same for the floor", _row_time(large[0]) / _row_time(small[0])),
            Figure("growth in peak memory", peak / before.work.peak_bytes, at_most=1.5),
            Figure("peak memory", peak / MEGABYTE, " MB", at_most=100),
        ]

    costs: Columns = {
        "µs a row": lambda trial: f"{1e6 * _row_time(trial):.1f}",
        "Peak memory, MB": lambda t: (
            f"{t.work.peak_bytes / MEGABYTE:.0f}" if t.work.peak_bytes else ""
        ),
    }
    title = f"as `half`, with {count:,} workflows and with ten times as many"
    return Result(title, {**TIMES, **costs, **COUNTERS}, [*small, *large], figures)


def _floor_and_sexton(lab: Lab, count: int) -> list[Trial]:
    data = Workflows(count)
    contenders = [rivals.floor(data.cutoff_ms(0.5)), lab.sexton.by_link(data.cutoff_ms(0.5))]
    named = [replace(each, name=f"{each.name}, {count:,}") for each in contenders]
    return list(lab.compare(PostgresRig, data, [rivals.then_vacuum(c) for c in named]).values())


def _under_snapshot(contender: Contender) -> Contender:
    def run(db: Database) -> Work:
        with db.connect() as reader:
            reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
            reader.execute("SELECT FROM workflow_status LIMIT 1")
            return contender.run(db)

    return replace(contender, run=run)


def _first_batches(trial: Trial) -> float:
    return median(trial.work.batch_seconds[:_BATCHES_COMPARED])


def _last_batches(trial: Trial) -> float:
    return median(trial.work.batch_seconds[-_BATCHES_COMPARED:])


def _row_time(trial: Trial) -> float:
    return trial.work.seconds / trial.rows_deleted
