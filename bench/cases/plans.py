"""Retention's plans against each other and their rivals, on PostgreSQL."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bench import rivals
from bench.cases.postgres import DBOS_WORKFLOWS, WORKFLOWS
from bench.contender import Contender, Work
from bench.data import DbosWorkflows, PartitionedWorkflows, Workflows
from bench.lab import Lab, Trial, Trials
from bench.report import COUNTERS, MEGABYTE, TIMES, VACUUM, Columns, Figure, Result
from bench.rigs import PostgresRig
from bench.sexton import LINK, policy
from dbos import Dbos, example_config
from servers import Database
from servers.postgres import Postgres

_PROMISE = "ids_reused: false"
_BETWEEN_EVICTIONS_S = 0.05
_WORKFLOWS_BEYOND_MEMORY = 1_000_000  # 2.4 GB, beside a cache of 64 MB
_PLAN: Columns = {"Plan": lambda trial: trial.work.plan}
_COLUMNS: Columns = {**_PLAN, **TIMES, **VACUUM, **COUNTERS}


def scattered(lab: Lab) -> Result:
    data = Workflows(lab.scaled(WORKFLOWS))
    cutoff = data.cutoff_ms(0.5)
    floor, method = rivals.floor(cutoff), rivals.dbos_method(cutoff)
    ours = _each_plan(lab, _linked(cutoff))
    trials = _compare(lab, data, [floor, method, *map(_without_key, ours)])

    def figures() -> list[Figure]:
        work = trials["Sexton"].work
        over_floor = work.delete_seconds / trials[floor.name].work.delete_seconds
        return [
            Figure("time for the deletes against the floor", over_floor, at_most=1.5),
            Figure("speed against DBOS's method", trials[method.name].work.seconds / work.seconds),
            _choice(trials),
        ]

    return Result(f"half of {data.count:,} workflows expire", _COLUMNS, trials.values(), figures)


def collector(lab: Lab) -> Result:
    dbos = Dbos(lab.options.build / "dbos")
    data = DbosWorkflows(lab.scaled(DBOS_WORKFLOWS), dbos)
    cutoff = data.cutoff_ms(0.5)
    theirs = rivals.dbos_collector(dbos, [cutoff])
    config = example_config(cutoff).replace("    unit: ms\n", f"    unit: ms\n    {_PROMISE}\n")
    trials = _compare(lab, data, [theirs, *_each_plan(lab, config)])

    def figures() -> list[Figure]:
        speed = trials[theirs.name].work.seconds / trials["Sexton"].work.seconds
        return [Figure("speed against DBOS's collector", speed, at_least=1.3), _choice(trials)]

    title = f"half of {data.count:,} workflows expire, in DBOS's schema"
    return Result(title, _COLUMNS, trials.values(), figures)


def starved(lab: Lab) -> Result:
    data = Workflows(lab.scaled(WORKFLOWS))
    cutoff = data.cutoff_ms(0.5)
    cascade, method = rivals.cascade(cutoff, 10_000), rivals.dbos_method(cutoff)
    others = [method, *map(_without_key, _each_plan(lab, _linked(cutoff)))]
    contenders = [_starving(rivals.then_vacuum(each)) for each in (cascade, *others)]
    trials = lab.compare(PostgresRig, data, contenders)

    def figures() -> list[Figure]:
        own = trials["Sexton"].work
        speed = trials[cascade.name].work.delete_seconds / own.delete_seconds
        return [
            Figure(
                "speed against DBOS's method",
                trials[method.name].work.seconds / own.seconds,
                at_least=1.1,
            ),
            Figure("the deletes' speed against the cascade", speed, at_least=8),
            _choice(trials),
        ]

    title = "as `scattered`, with nothing kept in the system's cache"
    return Result(title, _COLUMNS, trials.values(), figures)


def beyond_memory(lab: Lab) -> Result:
    data = Workflows(lab.scaled(_WORKFLOWS_BEYOND_MEMORY))
    cutoff = data.cutoff_ms(0.5)
    method = rivals.dbos_method(cutoff)
    ours = [each.installed(_linked(cutoff)) for each in (lab.sexton, lab.sexton.forcing("atomic"))]
    contenders = [_starving(rivals.then_vacuum(c)) for c in (method, *map(_without_key, ours))]
    trials = lab.compare(PostgresRig, data, contenders)

    def figures() -> list[Figure]:
        own, atomic = (trials[each.name].work for each in ours)
        return [
            Figure("speed against the atomic plan", atomic.seconds / own.seconds, at_least=1),
            Figure("speed against DBOS's method", trials[method.name].work.seconds / own.seconds),
            Figure("peak memory", own.peak_bytes / MEGABYTE, " MB", at_most=100),
        ]

    title = f"as `starved`, with {data.count:,} workflows"
    return Result(title, _COLUMNS, trials.values(), figures)


def unindexed(lab: Lab) -> Result:
    data = Workflows(lab.scaled(WORKFLOWS))
    config = _linked(data.cutoff_ms(0.5)) + "batch: {time: 250ms}\n"
    drop = "ALTER TABLE step_outputs DROP CONSTRAINT step_outputs_pkey"
    ours = [_without_key(each).preceded_by(drop) for each in _each_plan(lab, config)]
    trials = _compare(lab, data, ours)

    def figures() -> list[Figure]:
        atomic, sweep = (trials[f"Sexton, {plan}"].work.seconds for plan in ("atomic", "sweep"))
        return [Figure("speed by sweep against atomic", atomic / sweep), _choice(trials)]

    title = "as `scattered`, with no index on the link, in batches of 250 ms"
    return Result(title, _COLUMNS, trials.values(), figures)


def partitioned(lab: Lab) -> Result:
    data = PartitionedWorkflows(lab.scaled(WORKFLOWS))
    cutoff = data.cutoff_ms(0.5)
    method = replace(rivals.dbos_method(cutoff), drops_foreign_key=False)
    partman = rivals.pg_partman(cutoff, data.partition_ms)
    link = 'links: [{from: "step_outputs(workflow_uuid, started_at)", to: workflow_status}]\n'
    rescuing = f"plan: partition, rescue: {data.count // 10}"
    config = policy("workflow_status", "completed_at", cutoff, rescuing) + link
    ours = [lab.sexton.installed(config), lab.sexton.forcing("atomic").installed(config)]
    trials = _compare(lab, data, [method, partman, *ours])

    def figures() -> list[Figure]:
        theirs, own = trials[method.name], trials["Sexton"]
        assert theirs.counters and own.counters
        less_log = theirs.counters.log_bytes / own.counters.log_bytes
        lost = trials[partman.name].rows_deleted - own.rows_deleted
        return [
            Figure(
                "speed against DBOS's method", theirs.work.seconds / own.work.seconds, at_least=6
            ),
            Figure("WAL: how much less than that", less_log, at_least=20),
            Figure("disk returned", _returned_megabytes(own), " MB"),
            Figure("rows that it keeps and pg_partman drops", lost, ""),
            _choice(trials),
        ]

    disk: Columns = {"Disk returned, MB": lambda trial: f"{_returned_megabytes(trial):.0f}"}
    title = f"half of {data.count:,} workflows expire, and 2% in each partition still run"
    return Result(title, {**_COLUMNS, **disk}, trials.values(), figures)


def rewrite(lab: Lab) -> Result:
    data = Workflows(lab.scaled(WORKFLOWS))
    cutoff = data.cutoff_ms(0.97)
    method = rivals.dbos_method(cutoff)
    config = policy("workflow_status", "completed_at", cutoff)
    ours = [lab.sexton.forcing(plan) for plan in ("rewrite", "atomic")]
    trials = _compare(lab, data, [method, *(each.contender(each.name, config) for each in ours)])

    def figures() -> list[Figure]:
        theirs, own, atomic = trials[method.name], *(trials[each.name] for each in ours)
        speed = theirs.work.seconds / own.work.seconds
        disk = own.disk_left_bytes / theirs.disk_left_bytes
        return [
            Figure("speed against DBOS's method", speed, at_least=5),
            Figure("disk in use afterwards, against that", disk, at_most=0.1),
            Figure("speed against the atomic plan", atomic.work.seconds / own.work.seconds),
        ]

    disk: Columns = {"Disk left, MB": lambda trial: f"{trial.disk_left_bytes / MEGABYTE:.0f}"}
    title = f"97% of {data.count:,} workflows expire, and Sexton keeps the foreign key"
    return Result(title, {**_COLUMNS, **disk}, trials.values(), figures)


def _linked(cutoff_ms: int) -> str:
    return policy("workflow_status", "completed_at", cutoff_ms, _PROMISE) + LINK


def _each_plan(lab: Lab, config: str) -> list[Contender]:
    forced = [lab.sexton.forcing(plan) for plan in ("atomic", "sweep")]
    return [each.installed(config) for each in (lab.sexton, *forced)]


def _without_key(contender: Contender) -> Contender:
    return replace(contender, drops_foreign_key=True)


def _compare(lab: Lab, data: Workflows, contenders: Sequence[Contender]) -> Trials:
    return lab.compare(PostgresRig, data, [rivals.then_vacuum(each) for each in contenders])


def _choice(trials: Trials) -> Figure:
    """Each plan counts with its quickest trial, so that noise is not taken for a wrong choice."""
    seconds: dict[str, float] = {}
    for trial in trials.values():
        if plan := trial.work.plan:
            seconds[plan] = min(trial.work.seconds, seconds.get(plan, trial.work.seconds))
    chosen = seconds[trials["Sexton"].work.plan]
    return Figure("time by its plan against the best", chosen / min(seconds.values()), at_most=1.2)


def _returned_megabytes(trial: Trial) -> float:
    return max(0, -trial.counters.disk_bytes) / MEGABYTE if trial.counters else 0


def _starving(contender: Contender) -> Contender:
    """Keeps asking the system to drop the database's files from its cache, and tells the server."""

    def evict(folder: Path, done: threading.Event) -> None:
        while not done.wait(_BETWEEN_EVICTIONS_S):
            for path in folder.iterdir():
                with suppress(FileNotFoundError), path.open("rb") as file:
                    if os.fstat(file.fileno()).st_size > MEGABYTE:
                        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def run(db: Database) -> Work:
        assert isinstance(db.server, Postgres)
        oid = db.value("SELECT oid FROM pg_database WHERE datname = current_database()")
        for scope in (f"ALTER DATABASE {db.name}", ""):
            db.execute(f"{scope} SET effective_cache_size = '64MB'")
        done = threading.Event()
        thread = threading.Thread(target=evict, args=(db.server.data / f"base/{oid}", done))
        thread.start()
        try:
            return contender.run(db)
        finally:
            done.set()
            thread.join()

    return replace(contender, run=run)
