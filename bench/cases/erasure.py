"""Erasure's speed, and what its guards cost the application."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from statistics import median

from bench.contender import Contender, Work
from bench.data import Chain, Forum
from bench.lab import Lab, Trial, fastest
from bench.report import COUNTERS, MEGABYTE, TIMES, VACUUM, Columns, Figure, Result
from bench.rigs import MariaDbRig, PostgresRig, Rig
from bench.rivals import then_vacuum
from bench.sexton import HEADER
from key_checks import unchecked_url
from servers import Database

_CONFIG = (
    HEADER
    + """entities: {user: {table: users}}
tables: {users: {mark: deleted_at}, posts: {mark: deleted_at}}
links: [{from: posts(user_id), to: users}, {from: comments(post_id), to: posts}]
"""
)
_CHAIN = HEADER + "entities: {post: {table: posts}}\nlinks: [{from: posts(parent_id), to: posts}]\n"
_MILLION = 1_000_000
_STATEMENTS = 3000
_BULK_ROWS = 100_000
_BULK_STATEMENTS = 5
_FRESH_ID = 1_000_000_000

_LATENCY: Columns = {"Median, µs": lambda trial: f"{1e6 * _latency(trial):.0f}"}
_MEMORY: Columns = {"Peak memory, MB": lambda trial: f"{trial.work.peak_bytes / MEGABYTE:.0f}"}


def request(lab: Lab) -> Result:
    """Each request is taken back before the next, off the clock."""
    ask = "INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', '0')"
    take_back = "DELETE FROM sexton_request; DELETE FROM sexton_claim"
    rounds = range(lab.scaled(_STATEMENTS) // 10)

    def asking(rows: int) -> Trial:
        def run(db: Database) -> Work:
            return _timed(db, (ask for _ in rounds), take_back)

        contender = Contender(f"Sexton, {rows:,} rows", run, deletes=False, prepare=_install(lab))
        return lab.compare(PostgresRig, Forum(1, rows // 2, 1), [contender])[contender.name]

    def commit(db: Database) -> Work:
        insert = f"INSERT INTO users VALUES ({_FRESH_ID}, 'x')"
        return _timed(db, (insert for _ in rounds), f"DELETE FROM users WHERE id = {_FRESH_ID}")

    plain = Contender("a single-row commit", commit, deletes=False)
    floor = lab.compare(PostgresRig, Forum(1, 5, 1), [plain])[plain.name]
    small, large = asking(10), asking(lab.scaled(_MILLION))

    def figures() -> list[Figure]:
        return [
            Figure(
                "time for a small tree against a commit",
                _latency(small) / _latency(floor),
                at_most=2,
            ),
            Figure("the same for a large one", _latency(large) / _latency(floor), at_most=2),
        ]

    return Result(
        "an insert into sexton_request, on PostgreSQL", _LATENCY, [floor, small, large], figures
    )


def many_users(lab: Lab) -> Result:
    erased = lab.scaled(10_000)
    data = Forum(2 * erased, 9, 10)
    ids = range(0, data.users, 2)

    def cascade(size: int) -> Contender:
        def run(db: Database) -> Work:
            lists = (", ".join(map(str, ids[at : at + size])) for at in range(0, erased, size))
            return _timed(db, (f"DELETE FROM users WHERE id IN ({each})" for each in lists))

        return then_vacuum(Contender(f"cascade, {size:,} a batch", run))

    def erase(db: Database) -> Work:
        file = db.server.folder / "ids"
        file.write_text("\n".join(map(str, ids)))
        return lab.sexton.run(db, _CONFIG, "erase", "user", "--ids-from", file, "--purge", "--wait")

    theirs = [cascade(1), cascade(2000)]
    ours = then_vacuum(Contender("Sexton", erase, prepare=_install(lab, drop_keys=True)))
    keyed = then_vacuum(Contender("Sexton, foreign keys in force", erase, prepare=_install(lab)))

    def allow_checks_off(db: Database) -> None:
        _install(lab)(db)
        db.url = unchecked_url(db)

    unchecked = replace(keyed, name=f"{keyed.name}, checks off", prepare=allow_checks_off)
    trials = lab.compare(PostgresRig, data, [*theirs, ours, keyed, unchecked])

    def figures() -> list[Figure]:
        best = fastest(trials, theirs)
        return [
            Figure("speed against the best cascade", best / fastest(trials, [ours]), at_least=2),
            Figure("the same, foreign keys in force", best / fastest(trials, [keyed])),
            Figure("the same with their checks off", best / fastest(trials, [unchecked])),
            Figure("peak memory", trials[ours.name].work.peak_bytes / MEGABYTE, " MB", at_most=100),
        ]

    title = (
        f"{erased:,} of {data.users:,} users with 100 rows each, request to purged, on PostgreSQL"
    )
    return Result(title, {**TIMES, **VACUUM, **COUNTERS}, trials.values(), figures)


def guard_on_postgres(lab: Lab) -> Result:
    return _guard(lab, PostgresRig, "generate_series(1, {}) seq", single_limit=1.2, bulk_limit=1)


def guard_on_mariadb(lab: Lab) -> Result:
    return _guard(lab, MariaDbRig, "seq_1_to_{}", single_limit=1.5, bulk_limit=None)


def _guard(
    lab: Lab, rig: type[Rig], numbers: str, single_limit: float, bulk_limit: float | None
) -> Result:
    tombstones, data = lab.scaled(_MILLION), Forum(lab.scaled(10_000), 9, 1)
    rows = lab.scaled(_BULK_ROWS)
    singly = [
        f"VALUES ({_FRESH_ID + n}, {n * 31 % data.users})" for n in range(lab.scaled(_STATEMENTS))
    ]
    in_bulk = [
        f"SELECT {_FRESH_ID + n * rows} + seq, seq * 31 % {data.users} FROM {numbers.format(rows)}"
        for n in range(_BULK_STATEMENTS)
    ]

    def prepare(db: Database) -> None:
        _install(lab, drop_keys=True)(db)
        _copy_tombstone(lab, db, numbers.format(tombstones))

    def pair(what: str, table: str, sources: list[str]) -> tuple[Contender, Contender]:
        def run(db: Database) -> Work:
            link = "user_id" if table == "posts" else "post_id"
            work = _timed(db, (f"INSERT INTO {table} (id, {link}) {each}" for each in sources))
            db.execute(f"DELETE FROM {table} WHERE id >= {_FRESH_ID}")
            return work

        name = f"{what} into {table}"
        return (
            Contender(f"foreign key, {name}", run, deletes=False),
            Contender(f"Sexton's guard, {name}", run, deletes=False, prepare=prepare),
        )

    pairs = [
        pair(what, table, sources)
        for what, sources in (("one row", singly), (f"{rows:,} rows", in_bulk))
        for table in ("comments", "posts")
    ]
    trials = lab.compare(rig, data, [each for both in pairs for each in both])

    def figures() -> list[Figure]:
        leaf, parent, bulk_leaf, bulk_parent = (
            _latency(trials[b.name]) / _latency(trials[a.name]) for a, b in pairs
        )
        return [
            Figure("guarded insert against a foreign key", leaf, at_most=single_limit),
            Figure("the same for a table with dependents", parent, at_most=single_limit),
            Figure("guarded bulk insert against a foreign key", bulk_leaf, at_most=bulk_limit),
            Figure("the same in bulk for a table with dependents", bulk_parent, at_most=bulk_limit),
        ]

    return Result(f"inserts beside {tombstones:,} tombstones", _LATENCY, trials.values(), figures)


def marked_tree(lab: Lab) -> Result:
    """The restore is timed for its growth alone, and the second marking not at all."""
    rows = lab.scaled(_MILLION)
    steps = ("Mark", "Restore", "Purge")

    def plain(db: Database) -> Work:
        marks = [
            "posts SET deleted_at = now() WHERE user_id",
            "users SET deleted_at = now() WHERE id",
        ]
        deletes = ["posts WHERE user_id", "users WHERE id"]
        statements = [f"UPDATE {each} = 0" for each in marks]
        statements += [f"DELETE FROM {each} = 0" for each in deletes]
        return Work(_timed(db, statements).seconds)

    def erase(db: Database) -> Work:
        commands = [["erase"], ["restore"], ["erase"], ["erase", "--purge", "--wait"]]
        passes: list[Work] = []
        for command, *more in commands:
            if len(passes) == 2:
                db.execute("VACUUM posts, sexton_claim")
            passes.append(lab.sexton.run(db, _CONFIG, command, "user", 0, *more))
        mark, restore, _, purge = (each.seconds for each in passes)
        return Work(
            mark + purge,
            peak_bytes=max(each.peak_bytes for each in passes),
            latency_seconds=[mark, restore, purge],
        )

    def ours(count: int) -> Contender:
        prepare = _install(lab, drop_keys=True)
        return then_vacuum(Contender(f"Sexton, {count:,} children", erase, prepare=prepare))

    theirs = then_vacuum(Contender("UPDATE and DELETE", plain, prepare=_drop_keys))
    [small] = lab.compare(PostgresRig, Forum(1, rows // 10, 0), [ours(rows // 10)]).values()
    floor, large = lab.compare(PostgresRig, Forum(1, rows, 0), [theirs, ours(rows)]).values()

    def figures() -> list[Figure]:
        pairs = zip(steps, large.work.latency_seconds, small.work.latency_seconds, strict=True)
        return [
            Figure(
                "time to mark and purge, against UPDATE and DELETE",
                large.work.seconds / floor.work.seconds,
                at_most=3,
            ),
            *(
                Figure(
                    f"time a row to {step.lower()}, at ten times the size", a / b / 10, at_most=1.3
                )
                for step, a, b in pairs
            ),
            Figure("peak memory", large.work.peak_bytes / MEGABYTE, " MB", at_most=100),
        ]

    def column(index: int) -> Callable[[Trial], str]:
        return lambda trial: "".join(f"{s:.2f}" for s in trial.work.latency_seconds[index:][:1])

    columns = {**TIMES, **{step: column(index) for index, step in enumerate(steps)}, **VACUUM}
    title = "one user's children are marked and then purged, on PostgreSQL"
    return Result(title, columns, [floor, large, small], figures)


def large_tree(lab: Lab) -> Result:
    rows, depth = lab.scaled(_MILLION), lab.scaled(_MILLION // 10)

    def erasing(name: str, data: Forum | Chain, config: str, entity: str) -> Trial:
        def run(db: Database) -> Work:
            passes = [
                lab.sexton.run(db, config, "erase", entity, 0, *more)
                for more in ([], ["--purge", "--wait"])
            ]
            return Work(
                sum(each.seconds for each in passes),
                peak_bytes=max(each.peak_bytes for each in passes),
            )

        contender = Contender(name, run, prepare=lambda db: lab.sexton.run(db, config, "install"))
        return lab.compare(PostgresRig, data, [contender])[name]

    trials = [
        erasing(f"Sexton, {rows:,} leaves", Forum(1, 1, rows), _CONFIG, "user"),
        erasing(f"Sexton, a chain {depth:,} deep", Chain(depth), _CHAIN, "post"),
    ]

    def figures() -> list[Figure]:
        return [
            Figure(
                "peak memory", max(t.work.peak_bytes for t in trials) / MEGABYTE, " MB", at_most=100
            )
        ]

    return Result(
        "one entity is marked and then purged, on PostgreSQL", {**TIMES, **_MEMORY}, trials, figures
    )


def _drop_keys(db: Database) -> None:
    kind = "CONSTRAINT" if db.server.family == "postgres" else "FOREIGN KEY"
    for table, key in (("posts", "post_user"), ("comments", "comment_post")):
        db.execute(f"ALTER TABLE {table} DROP {kind} {key}")


def _install(lab: Lab, drop_keys: bool = False) -> Callable[[Database], None]:
    def prepare(db: Database) -> None:
        if drop_keys:
            _drop_keys(db)
        lab.sexton.run(db, _CONFIG, "install")

    return prepare


def _copy_tombstone(lab: Lab, db: Database, numbers: str) -> None:
    """Erases one user who has one post, and multiplies the tombstone and its claims."""
    db.execute("INSERT INTO users (id) VALUES (-1)")
    db.execute("INSERT INTO posts (id, user_id) VALUES (-1, -1)")
    lab.sexton.run(db, _CONFIG, "erase", "user", "--purge", "--wait", "--ids-from", _listed(db, -1))
    own = "CONCAT('', seq * 7 + 10000000)"
    same = "entity_type, key_value, deleted_at"
    db.execute(
        f"INSERT INTO sexton_deletion (id, batch, entity_id, delete_event_id, {same})"
        f" SELECT seq + 1, seq + 1 - (seq - 1) % 1000, {own}, {own}, {same}"
        f" FROM sexton_deletion, {numbers}"
    )
    same = (
        "source, status, stage, revision, purge_at, changed_at, expire_at, expired, phase,"
        " received, published, stamp, reply, reply_number"
    )
    db.execute(
        f"INSERT INTO sexton_batch (batch, first_id, last_id, {same})"
        f" SELECT number, number, highest, {same} FROM sexton_batch, (SELECT batch AS number,"
        " max(id) AS highest FROM sexton_deletion WHERE id > 1 GROUP BY batch) AS copies"
    )
    same = "target, is_root, entity_type, revision"
    db.execute(
        f"INSERT INTO sexton_claim (deletion, row_key, entity_id, {same})"
        f" SELECT seq + 1, {own}, {own}, {same} FROM sexton_claim, {numbers}"
    )
    if db.server.family == "postgres":
        db.execute("VACUUM ANALYZE sexton_claim, sexton_deletion, sexton_batch")
    os.sync()


def _listed(db: Database, user: int) -> Path:
    file = db.server.folder / "ids"
    file.write_text(f"{user}\n")
    return file


def _timed(db: Database, statements: Iterable[str], after_each: str | None = None) -> Work:
    seconds = []
    for statement in statements:
        start = time.perf_counter()
        db.execute(statement)
        seconds.append(time.perf_counter() - start)
        if after_each:
            db.execute(after_each)
    return Work(sum(seconds), latency_seconds=seconds)


def _latency(trial: Trial) -> float:
    return median(trial.work.latency_seconds)
