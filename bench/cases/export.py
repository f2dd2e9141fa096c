"""An export of one user's million rows on PostgreSQL, beside a plain COPY of them to a file."""

import json
import subprocess
import time
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median

from bench.contender import Work
from bench.lab import Lab, Trial, say
from bench.report import MEGABYTE, TIMES, Columns, Figure, Result
from bench.rigs import PostgresRig
from bench.sexton import HEADER
from servers import Database

_ROWS = 1_000_000
_RUNS = 3
_CONFIG = HEADER + "entities: {user: {table: users}}\nlinks: [{from: posts(user_id), to: users}]\n"
_COPY = "COPY (SELECT * FROM posts WHERE user_id = 1) TO STDOUT (FORMAT csv)"
_COLUMNS: Columns = {
    **TIMES,
    "Peak memory, MB": lambda trial: f"{trial.work.peak_bytes / MEGABYTE:.0f}",
}


def _load(db: Database, rows: int) -> None:
    """Every second post is user 1's."""
    db.execute("CREATE TABLE users (id bigint PRIMARY KEY)")
    db.execute("INSERT INTO users VALUES (0), (1)")
    db.execute("CREATE TABLE posts (id bigint, user_id bigint, sent_at timestamptz, body text)")
    db.execute(
        "INSERT INTO posts SELECT n, n % 2, '2024-01-01'::timestamptz + n * interval '1 second',"
        " 'This is post ' || md5(n::text) || ', with a few more words.'"
        f" FROM generate_series(1, {2 * rows}) n"
    )
    db.execute("ALTER TABLE posts ADD PRIMARY KEY (id)")
    db.execute("CREATE INDEX ON posts (user_id)")
    db.execute("VACUUM ANALYZE posts")


def _copy(db: Database, file: Path) -> Work:
    start = time.perf_counter()
    subprocess.run(["psql", "-X", db.url, "-c", _COPY, "-o", str(file)], check=True)
    return Work(time.perf_counter() - start)


def _count(file: Path) -> int:
    if file.suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            return int(json.loads(archive.read("export.json"))["rows"]["posts"])
    with file.open("rb") as lines:
        return sum(b"This is post" in line for line in lines)


def _trial(name: str, file: Path, run: Callable[[Path], Work], rows: int) -> Trial:
    works = []
    for _ in range(_RUNS):
        file.unlink(missing_ok=True)
        works.append(run(file))
    if _count(file) != rows:
        raise RuntimeError(f"{name} wrote {_count(file)} rows of {rows}")
    seconds = median(each.seconds for each in works)
    say(f"  {name}: {rows:,} rows in {seconds:.2f} s, {file.stat().st_size / MEGABYTE:.0f} MB")
    file.unlink()
    return Trial(name, Work(seconds, peak_bytes=max(w.peak_bytes for w in works)), None, rows)


def one_user(lab: Lab) -> Result:
    rows = lab.scaled(_ROWS)
    with closing(PostgresRig()) as rig:
        db = rig.server.create_database()
        lab.others.add(rig.version())
        _load(db, rows)

        def export(file: Path) -> Work:
            return lab.sexton.run(db, _CONFIG, "export", "user", 1, "-o", file)

        folder = db.server.folder
        copy = _trial("COPY", folder / "copy.csv", lambda file: _copy(db, file), rows)
        ours = [
            _trial(f"Sexton, {kind}", folder / f"export.{kind}", export, rows)
            for kind in ("json", "zip")
        ]
        db.close()

    def figures() -> list[Figure]:
        times = [
            Figure(
                f"time against COPY, as {kind}", each.work.seconds / copy.work.seconds, at_most=3
            )
            for kind, each in zip(("JSON", "a zip"), ours, strict=True)
        ]
        peak = max(each.work.peak_bytes for each in ours) / MEGABYTE
        return [*times, Figure("peak memory", peak, " MB", at_most=100)]

    return Result(
        f"one user's {rows:,} rows, exported from PostgreSQL", _COLUMNS, [copy, *ours], figures
    )
