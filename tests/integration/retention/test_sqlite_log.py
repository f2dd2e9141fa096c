"""Sexton checkpoints SQLite's write-ahead log itself, between its batches."""

import time
from contextlib import suppress
from pathlib import Path

import pytest

from program import finish
from workflows import OLD

MEGABYTE = 1 << 20


@pytest.mark.engines("sqlite")
def test_the_log_stays_short_during_a_run(db, sexton):
    db.execute("PRAGMA journal_mode = wal")
    db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, ts TIMESTAMP, body BLOB)")
    db.execute(
        "WITH RECURSIVE ids(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM ids WHERE n < 1000)"
        f" INSERT INTO t SELECT n, {OLD}, randomblob(50000) FROM ids"
    )
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    sexton.configure(
        db.url,
        "retention: [{name: old, table: t, time: ts, older_than: 1d}]\nbatch: {size: 100}",
    )
    log = Path(f"{db.server.path(db.name)}-wal")
    run = sexton.start("retain", "--yes", "--json", "--max-rate", 1000)
    longest = 0
    while run.poll() is None:
        with suppress(FileNotFoundError):
            longest = max(longest, log.stat().st_size)
        time.sleep(0.005)
    assert finish(run).expect(0).changes == {("t", "deleted"): 1000}
    # Each of the ten batches overwrites 5 MB.
    assert 4 * MEGABYTE < longest < 12 * MEGABYTE
