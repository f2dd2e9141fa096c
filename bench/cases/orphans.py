"""Orphan scans on PostgreSQL, beside one unbounded anti-join."""

import json
import signal
import subprocess
import time
from contextlib import ExitStack, closing
from statistics import median

from bench.contender import Work
from bench.lab import Lab, Trial, say
from bench.report import MEGABYTE, Columns, Figure, Result
from bench.rigs import PostgresRig
from bench.sexton import HEADER, with_url
from servers import Database, Kafka

_ROWS_PER_USER = 10
_LOCAL = HEADER + "links: [{from: sms(user_id), to: users}]\n"
_RUNS = 3


def _load(db: Database, rows: int) -> int:
    """A user's rows are spread over the table, and 8 users in 100 have gone. Gives the orphans."""
    users = rows // _ROWS_PER_USER
    _load_users(db, users)
    db.execute("CREATE TABLE sms (id bigint, user_id bigint, sent_at timestamptz, body text)")
    db.execute(
        f"INSERT INTO sms SELECT n, n * 7919 % {users}, now(), md5(n::text)"
        f" FROM generate_series(1::bigint, {rows}) n"
    )
    db.execute("ALTER TABLE sms ADD PRIMARY KEY (id)")
    db.execute("CREATE INDEX ON sms (user_id)")
    db.execute("VACUUM ANALYZE sms")
    return int(db.value("SELECT count(*) FROM sms WHERE user_id % 25 < 2"))


def _load_users(db: Database, users: int) -> None:
    db.execute("CREATE TABLE users (id bigint PRIMARY KEY, name text)")
    db.execute(
        f"INSERT INTO users SELECT n, md5(n::text) FROM generate_series(0, {users - 1}) n"
        " WHERE n % 25 >= 2"
    )
    db.execute("VACUUM ANALYZE users")


def _anti_join(db: Database, orphans: int) -> Work:
    """With memory for its hash, and the server's parallel workers."""
    db.execute("SET work_mem = '256MB'")
    start = time.perf_counter()
    found = db.value(
        "SELECT count(*) FROM sms WHERE NOT EXISTS (SELECT 1 FROM users WHERE id = sms.user_id)"
    )
    seconds = time.perf_counter() - start
    if found != orphans:
        raise RuntimeError(f"the anti-join found {found} orphans of {orphans}")
    return Work(seconds)


def _scan(lab: Lab, db: Database, config: str, orphans: int) -> Work:
    work = lab.sexton.run(db, config, "orphans", "scan", "--wait")
    found = db.value("SELECT found FROM sexton_orphan_scan")
    if found != orphans:
        raise RuntimeError(f"Sexton found {found} orphans of {orphans}")
    return work


def _trial(name: str, works: list[Work], orphans: int) -> Trial:
    seconds = median(each.seconds for each in works)
    say(f"  {name}: {orphans:,} orphans in {seconds:.2f} s")
    return Trial(name, Work(seconds, peak_bytes=max(w.peak_bytes for w in works)), None, orphans)


def _local(lab: Lab, db: Database, name: str, orphans: int) -> list[Trial]:
    lab.sexton.run(db, _LOCAL, "install")
    pairs = [(_anti_join(db, orphans), _scan(lab, db, _LOCAL, orphans)) for _ in range(_RUNS)]
    theirs, ours = map(list, zip(*pairs, strict=True))
    return [_trial(f"anti-join{name}", theirs, orphans), _trial(f"Sexton{name}", ours, orphans)]


def _remote(lab: Lab, rig: PostgresRig, db: Database, rows: int, orphans: int) -> Trial:
    with ExitStack() as stack:
        kafka = stack.enter_context(Kafka(durable=True))
        lab.others.add(f"Kafka {kafka.version()}")
        stream = json.dumps({"url": kafka.url, "topic": kafka.new_topic_name()})
        owning = f"{HEADER}service: users\nstream: {stream}\nentities: {{user: {{table: users}}}}\n"
        asking = f"{HEADER}service: sms\nstream: {stream}\n"
        asking += "links: [{from: sms(user_id), entity: user}]\n"
        owner = stack.enter_context(rig.server.create_database())
        _load_users(owner, rows // _ROWS_PER_USER)
        lab.sexton.run(owner, owning, "install")
        lab.sexton.run(owner, owning, "agent", "--once")
        lab.sexton.run(db, asking, "install")
        lab.sexton.run(db, asking, "agent", "--once")
        file = rig.server.folder / "owner.yaml"
        file.write_text(with_url(owning, owner.url))
        command = [str(lab.sexton.binary), "agent", "-c", str(file)]
        agent = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(agent.send_signal, signal.SIGTERM)
        works = [_scan(lab, db, asking, orphans) for _ in range(_RUNS)]
        return _trial("Sexton, across services", works, orphans)


def scan(lab: Lab) -> Result:
    rows = lab.scaled(5_000_000)
    with closing(PostgresRig()) as rig:
        lab.others.add(rig.version())
        with rig.server.create_database() as db:
            _, tenth = _local(lab, db, ", a tenth", _load(db, rows // 10))
        with rig.server.create_database() as db:
            orphans = _load(db, rows)
            theirs, ours = _local(lab, db, "", orphans)
            across = _remote(lab, rig, db, rows, orphans)

    def figures() -> list[Figure]:
        peer = theirs.work.seconds
        return [
            Figure("time, against one anti-join", ours.work.seconds / peer, at_most=2),
            Figure("the same across services", across.work.seconds / peer, at_most=5),
            Figure(
                "peak memory, at ten times the rows", ours.work.peak_bytes / tenth.work.peak_bytes
            ),
        ]

    columns: Columns = {
        "Orphans": lambda trial: f"{trial.rows_deleted:,}",
        "Seconds": lambda trial: f"{trial.work.seconds:.2f}",
        "Peak memory, MB": lambda trial: (
            f"{trial.work.peak_bytes / MEGABYTE:.0f}" if trial.work.peak_bytes else ""
        ),
    }
    title = f"a scan of {rows:,} rows for orphans, on PostgreSQL and Kafka"
    return Result(title, columns, [theirs, ours, across, tenth], figures)
