"""What an application notices while rows expire. The foreign key is in force for everyone."""

import math
from dataclasses import replace

from bench import rivals
from bench.application import TRANSACTIONS_PER_S, beside_application, idle
from bench.cases import mariadb, postgres
from bench.contender import Contender
from bench.data import Workflows
from bench.lab import Lab, Trial
from bench.report import TIMES, Columns, Figure, Result
from bench.rigs import MariaDbRig, PostgresRig, Rig

_IDLE_S = 10
_WARM_UP_S = 1
_REST = 4
_GENTLE = "batch: {size: 10}\nthrottle: {rest: 9}\n"

_LATENCIES: Columns = {
    "Transactions": lambda trial: f"{len(trial.work.latency_seconds):,}",
    "Failed": lambda trial: str(trial.work.failed_transactions),
    "p50, ms": lambda trial: f"{1000 * _latency(trial, 0.5):.1f}",
    "p99, ms": lambda trial: f"{1000 * _latency(trial, 0.99):.1f}",
    "Longest, ms": lambda trial: f"{1000 * _latency(trial, 1):.0f}",
}


def on_postgres(lab: Lab) -> Result:
    return _busy(lab, PostgresRig, Workflows(lab.scaled(postgres.WORKFLOWS)), 0.03, [])


def on_mariadb(lab: Lab) -> Result:
    data, share = Workflows(lab.scaled(mariadb.WORKFLOWS)), 0.03
    archiver = rivals.pt_archiver("workflow_status", "completed_at", data.cutoff_ms(share))
    return _busy(lab, MariaDbRig, data, share, [archiver])


def _busy(lab: Lab, rig: type[Rig], data: Workflows, share: float, more: list[Contender]) -> Result:
    cutoff = data.cutoff_ms(share)
    shortened = min(1, lab.options.scale)
    baseline = idle(max(0.1, _IDLE_S * shortened))
    gentle = replace(lab.sexton.by_foreign_key(cutoff, _GENTLE), name="Sexton, throttled")
    contenders = [
        baseline,
        rivals.cascade(cutoff, 10_000),
        rivals.cascade(cutoff, 200, _REST),
        *more,
        replace(lab.sexton.by_foreign_key(cutoff), name="Sexton"),
        gentle,
    ]
    warm_up_s = _WARM_UP_S * shortened
    trials = lab.compare(rig, data, [beside_application(each, warm_up_s) for each in contenders])

    def figures() -> list[Figure]:
        ours = trials[gentle.name]
        failed = ours.work.failed_transactions + trials["Sexton"].work.failed_transactions
        slowdown = _latency(ours, 0.99) / _latency(trials[baseline.name], 0.99)
        return [
            Figure("application's p99 against idle, throttled", slowdown, at_most=1.5),
            Figure("application's failed transactions", failed, "", at_most=0),
        ]

    title = (
        f"{share:.0%} of {data.count:,} workflows expire,"
        f" beside {TRANSACTIONS_PER_S} transactions a second"
    )
    return Result(title, {**TIMES, **_LATENCIES}, trials.values(), figures)


def _latency(trial: Trial, quantile: float) -> float:
    latencies = sorted(trial.work.latency_seconds)
    return latencies[math.ceil(quantile * len(latencies)) - 1]
