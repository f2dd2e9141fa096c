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

# Enough for some hundred transactions beside the quickest contender, and too little for a VACUUM.
_SHARE = 0.15

_LATENCIES: Columns = {
    "Transactions": lambda trial: f"{len(trial.work.latency_seconds):,}",
    "Failed": lambda trial: str(trial.work.failed_transactions),
    "p50, ms": lambda trial: f"{1000 * _latency(trial, 0.5):.1f}",
    "p99, ms": lambda trial: f"{1000 * _latency(trial, 0.99):.1f}",
    "Longest, ms": lambda trial: f"{1000 * _latency(trial, 1):.0f}",
}


def on_postgres(lab: Lab) -> Result:
    return _busy(lab, PostgresRig, Workflows(lab.scaled(postgres.WORKFLOWS)), [])


def on_mariadb(lab: Lab) -> Result:
    data = Workflows(lab.scaled(mariadb.WORKFLOWS))
    archiver = rivals.pt_archiver("workflow_status", "completed_at", data.cutoff_ms(_SHARE))
    return _busy(lab, MariaDbRig, data, [archiver])


def _busy(lab: Lab, rig: type[Rig], data: Workflows, more: list[Contender]) -> Result:
    cutoff = data.cutoff_ms(_SHARE)
    shortened = min(1, lab.options.scale)
    baseline = idle(max(0.1, _IDLE_S * shortened))
    cascade = rivals.cascade(cutoff, 10_000)
    sexton = replace(lab.sexton.by_foreign_key(cutoff), name="Sexton")
    contenders = [baseline, cascade, rivals.cascade(cutoff, 200, _REST), *more, sexton]
    warm_up_s = _WARM_UP_S * shortened
    trials = lab.compare(rig, data, [beside_application(each, warm_up_s) for each in contenders])

    def figures() -> list[Figure]:
        ours, theirs = trials[sexton.name], trials[cascade.name]
        idle_p99 = _latency(trials[baseline.name], 0.99)
        return [
            Figure("application's p99 against idle", _latency(ours, 0.99) / idle_p99, at_most=2),
            Figure("the same, beside the cascade", _latency(theirs, 0.99) / idle_p99),
            Figure(
                "speed against the cascade", theirs.work.seconds / ours.work.seconds, at_least=0.5
            ),
            Figure(
                "application's failed transactions", ours.work.failed_transactions, "", at_most=0
            ),
        ]

    title = (
        f"{_SHARE:.0%} of {data.count:,} workflows expire,"
        f" beside {TRANSACTIONS_PER_S} transactions a second"
    )
    return Result(title, {**TIMES, **_LATENCIES}, trials.values(), figures)


def _latency(trial: Trial, quantile: float) -> float:
    latencies = sorted(trial.work.latency_seconds)
    return latencies[math.ceil(quantile * len(latencies)) - 1]
