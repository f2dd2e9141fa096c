"""What people use in place of Sexton, and the floor that nothing can beat."""

import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from bench.contender import Contender, Work
from dbos import Dbos
from servers import Database, MySql

_PT_ARCHIVER_FLAGS = (
    "--purge --bulk-delete --limit 5000 --commit-each --primary-key-only"
    " --nosafe-auto-increment --no-version-check"
)
_FLOOR_BATCH_PAGES = 4096
_DBOS_BATCH = 50_000  # its default


def cascade(cutoff_ms: int, batch: int, rest: float = 0) -> Contender:
    """Walks the time index from a remembered bound, and lets the foreign key do the rest."""
    name = f"cascade, {batch:,} a batch" + (f", rest {rest:g}" if rest else "")
    return Contender(name, lambda db: _run(db, _ranges(db, "completed_at", cutoff_ms, batch), rest))


def cascade_in_key_order(cutoff_ms: int, batch: int) -> Contender:
    """The same along the primary key, which reads every workflow but suits InnoDB."""
    name = f"cascade in key order, {batch:,} a batch"
    return Contender(name, lambda db: _run(db, _ranges(db, "workflow_uuid", cutoff_ms, batch)))


def cascade_from_the_start(cutoff_ms: int, batch: int) -> Contender:
    """The usual cron job: each batch looks for the oldest rows anew."""

    def statements(db: Database) -> Iterator[str]:
        expired = f"FROM workflow_status WHERE completed_at < {cutoff_ms}"
        batches = -(-db.value(f"SELECT count(*) {expired}") // batch)
        oldest = f"SELECT ctid {expired} ORDER BY completed_at LIMIT {batch}"
        return iter([f"DELETE FROM workflow_status WHERE ctid = ANY (ARRAY({oldest}))"] * batches)

    return Contender(
        f"cascade with no bound, {batch:,} a batch", lambda db: _run(db, statements(db))
    )


def floor(cutoff_ms: int) -> Contender:
    """Deletes page by page with no join. It cheats: each step says when its workflow ended."""
    doomed = {
        "step_outputs": f"output < '{cutoff_ms}'",
        "workflow_status": f"completed_at < {cutoff_ms}",
    }

    def statements(db: Database) -> Iterator[str]:
        planned = []
        for table, condition in doomed.items():
            # Rows lie in the order of their creation, so the doomed ones end before this page.
            end = db.value(
                f"SELECT (ctid::text::point)[0]::int + 1 FROM {table}"
                f" WHERE created_at >= {cutoff_ms} ORDER BY created_at LIMIT 1"
            )
            for page in range(0, end, _FLOOR_BATCH_PAGES):
                pages = (
                    f"ctid >= '({page},0)' AND ctid < '({min(page + _FLOOR_BATCH_PAGES, end)},0)'"
                )
                planned.append(f"DELETE FROM {table} WHERE {pages} AND {condition}")
        db.execute(
            "SET enable_bitmapscan = off; SET enable_indexscan = off; SET enable_seqscan = off"
        )
        return iter(planned)

    return Contender("the floor", lambda db: _run(db, statements(db)), drops_foreign_key=True)


def pt_archiver(table: str, column: str, cutoff: int | datetime) -> Contender:
    def run(db: Database) -> Work:
        server = db.server
        assert isinstance(server, MySql)
        login = f"u={server.owner.user},p={server.owner.password}"
        source = (
            f"F=/dev/null,h={server.host},P={server.port},{login},D={db.name},t={table},A=utf8mb4"
        )
        value = cutoff if isinstance(cutoff, int) else f"'{cutoff}'"
        command = ["pt-archiver", "--source", source, "--where", f"{column} < {value}"]
        start = time.perf_counter()
        subprocess.run([*command, *_PT_ARCHIVER_FLAGS.split()], check=True)
        return Work(time.perf_counter() - start)

    return Contender("pt-archiver", run)


def dbos_collector(dbos: Dbos, cutoffs_ms: list[int]) -> Contender:
    """Timed from inside a client that is already connected, as it runs in an application."""

    def run(db: Database) -> Work:
        return Work(dbos.run("collect", db.url, *cutoffs_ms)["seconds"])

    return Contender("DBOS's collector (its own VACUUMs count as deletes)", run)


def dbos_method(cutoff_ms: int) -> Contender:
    """The collector's method on the plain workflows: parents, then all steps that have none."""
    orphaned = (
        "NOT EXISTS (SELECT FROM workflow_status parent WHERE parent.created_at < "
        f"{cutoff_ms} AND parent.workflow_uuid = step_outputs.workflow_uuid)"
    )

    def steps(db: Database) -> Iterator[str]:
        for statement in _ranges(db, "created_at", cutoff_ms, _DBOS_BATCH, "step_outputs"):
            yield f"{statement} AND {orphaned}"

    def run(db: Database) -> Work:
        parents = _run(db, _ranges(db, "completed_at", cutoff_ms, _DBOS_BATCH))
        vacuum = _run(db, iter(["VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) workflow_status"]))
        return Work(parents.seconds + _run(db, steps(db)).seconds, vacuum.seconds)

    return Contender("DBOS's method", run, drops_foreign_key=True)


def pg_partman(cutoff_ms: int, partition_ms: int) -> Contender:
    """Drops each partition whose range has expired, whatever is in it."""
    controls = {"workflow_status": "created_at", "step_outputs": "started_at"}

    def prepare(db: Database) -> None:
        with db.admin() as admin:
            admin.execute("CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman")
            for objects in ("SCHEMA partman", "ALL TABLES IN SCHEMA partman"):
                admin.execute(f"GRANT ALL ON {objects} TO {db.server.owner.user}")
        db.execute_many(
            "INSERT INTO partman.part_config (parent_table, control, partition_type,"
            " partition_interval, epoch, jobmon)"
            " VALUES (%s, %s, 'native', %s, 'milliseconds', false)",
            [
                (f"public.{table}", column, f"{partition_ms} ms")
                for table, column in controls.items()
            ],
        )

    statements = [
        f"SELECT partman.drop_partition_time('public.{table}', '0', p_keep_table => false,"
        f" p_reference_timestamp => to_timestamp({cutoff_ms / 1000}))"
        for table in controls
    ]
    name = "pg_partman (it drops running workflows too)"
    return Contender(name, lambda db: _run(db, iter(statements)), is_exact=False, prepare=prepare)


def update(statement: str) -> Contender:
    """Redacts in one transaction."""

    def run(db: Database) -> Work:
        return _run(db, iter([statement]))

    return Contender("one UPDATE", run, deletes=False, redacts=True)


def then_vacuum(contender: Contender) -> Contender:
    """Charges a contender for the VACUUM that it leaves undone."""

    def run(db: Database) -> Work:
        work = contender.run(db)
        vacuum = f"VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) {', '.join(db.tables())}"
        owed = _run(db, iter([vacuum])).seconds
        return replace(work, vacuum_seconds=work.vacuum_seconds + owed)

    return replace(contender, run=run)


def _ranges(
    db: Database, column: str, cutoff_ms: int, batch: int, table: str = "workflow_status"
) -> Iterator[str]:
    time_column = "completed_at" if table == "workflow_status" else "created_at"
    expired = f"{time_column} < {cutoff_ms}"
    rest = expired
    while bound := db.query(
        f"SELECT {column} FROM {table} WHERE {rest} ORDER BY {column} LIMIT 1 OFFSET {batch - 1}"
    ):
        yield f"DELETE FROM {table} WHERE {rest} AND {column} <= {bound[0][0]!r}"
        rest = f"{expired} AND {column} > {bound[0][0]!r}"
    yield f"DELETE FROM {table} WHERE {rest}"


def _run(db: Database, statements: Iterator[str], rest: float = 0) -> Work:
    """Runs each statement as a transaction. The time taken to produce the next one counts too."""
    batch_seconds = []
    start = batch_start = time.perf_counter()
    for statement in statements:
        db.execute(statement)
        batch_seconds.append(time.perf_counter() - batch_start)
        time.sleep(rest * batch_seconds[-1])
        batch_start = time.perf_counter()
    return Work(time.perf_counter() - start, batch_seconds=batch_seconds)
