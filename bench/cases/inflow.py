"""Whether the agent keeps up with writers that insert as fast as they can."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import servers
from bench.contender import Work
from bench.data import Workflows
from bench.lab import Lab, Trial
from bench.report import MEGABYTE, Columns, Figure, Result
from bench.rigs import PostgresRig
from bench.sexton import HEADER, LINK
from servers import Database

_SECONDS = 300
_SHORTEST_S = 5
_PERIODS = 5
_WRITERS = 2
_LEVEL = 1.1  # the most growth in the last two periods that counts as none

# Ten finished workflows, with their steps.
_INSERT = """
WITH flows AS (
  INSERT INTO workflow_status
  SELECT gen_random_uuid(), 'SUCCESS', 'flow', ms, ms, repeat('x', 200)
  FROM generate_series(1, 10), (SELECT (extract(epoch FROM now()) * 1000)::bigint) AS clock (ms)
  RETURNING workflow_uuid, created_at)
INSERT INTO step_outputs
SELECT workflow_uuid, step, created_at, repeat('x', 200)
FROM flows, generate_series(0, 4) AS step"""


@dataclass(frozen=True)
class _Sample:
    at: float
    inserted: int
    deleted: int
    size: int


def levelling(lab: Lab) -> Result:
    seconds = max(_SHORTEST_S, round(_SECONDS * lab.options.scale))
    kept_s, every_s = max(1, seconds // 10), max(1, seconds // 60)
    rule = f"unit: ms, older_than: {kept_s}s, every: {every_s}s, ids_reused: false"
    policy = f"{{name: old, table: workflow_status, time: completed_at, {rule}}}"
    config = f"{HEADER}{LINK}retention: [{policy}]"
    samples = _watch(lab, config, seconds) if lab.options.only.search("Sexton") else []
    periods = {f"Sexton, period {n}": pair for n, pair in enumerate(pairwise(samples), start=1)}

    def figures() -> list[Figure]:
        before, last = samples[-3], samples[-1]
        keeping_up = (last.deleted - before.deleted) / (last.inserted - before.inserted)
        return [
            Figure(
                "growth of the tables in the last two periods",
                last.size / before.size,
                at_most=_LEVEL,
            ),
            Figure("rows deleted against rows inserted, in those", keeping_up),
        ]

    def rate(trial: Trial, rows: str) -> str:
        start, end = periods[trial.name]
        return f"{(getattr(end, rows) - getattr(start, rows)) / (end.at - start.at):,.0f}"

    columns: Columns = {
        "Inserted a second": lambda trial: rate(trial, "inserted"),
        "Deleted a second": lambda trial: rate(trial, "deleted"),
        "Size at the end, MB": lambda trial: f"{periods[trial.name][1].size / MEGABYTE:,.0f}",
    }
    trials = [Trial(name, Work(seconds / _PERIODS), None, 0) for name in periods]
    title = (
        f"{_WRITERS} writers insert at full speed for {seconds} s, and rows are kept for {kept_s} s"
    )
    return Result(title, columns, trials, figures)


def _watch(lab: Lab, config: str, seconds: int) -> list[_Sample]:
    settings = {**PostgresRig.settings, "autovacuum": "on"}
    with (
        servers.start("postgres", settings, durable=True) as server,
        server.create_database() as db,
    ):
        lab.others.add(f"PostgreSQL {db.value('SHOW server_version').split()[0]}")
        Workflows(4).load(db)
        db.execute("ALTER TABLE step_outputs DROP CONSTRAINT step_workflow")
        lab.sexton.run(db, config, "install")
        command = [str(lab.sexton.binary), "agent", "-c", str(server.folder / "sexton.yaml")]
        done = threading.Event()
        with (
            (server.folder / "agent.log").open("w+") as log,
            subprocess.Popen(command, stdout=log, stderr=log) as agent,
            ThreadPoolExecutor() as pool,
        ):
            writers = [pool.submit(_write, db, done) for _ in range(_WRITERS)]
            try:
                samples = [_sample(db)]
                for _ in range(_PERIODS):
                    time.sleep(seconds / _PERIODS)
                    samples.append(_sample(db))
                if agent.poll() is not None:
                    raise RuntimeError(f"the agent has exited:\n{Path(log.name).read_text()}")
            finally:
                done.set()
                agent.terminate()
        for writer in writers:
            writer.result()
        return samples


def _write(db: Database, done: threading.Event) -> None:
    with db.connect() as session:
        while not done.is_set():
            session.execute(_INSERT)


def _sample(db: Database) -> _Sample:
    [row] = db.query(
        "SELECT sum(n_tup_ins), sum(n_tup_del), sum(pg_total_relation_size(relid))"
        " FROM pg_stat_user_tables WHERE relname IN ('workflow_status', 'step_outputs')"
    )
    return _Sample(time.monotonic(), *map(int, row))
