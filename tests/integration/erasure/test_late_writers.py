"""A writer that passes a guard, or has an old snapshot, leaves nothing after the purge."""

import pytest

import servers
from forum import ERASED, IN_PIECES, Forum
from servers import DatabaseError
from stepping import SteppedRun, stopped_at_each

LEVELS = ["READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]
WRITES = {
    "child": "INSERT INTO posts VALUES (13, 1, 0)",
    "grandchild": "INSERT INTO comments VALUES (102, 10)",
    "referrer": "INSERT INTO tickets VALUES (3, 1)",
    "revival": "INSERT INTO users VALUES (1, 'back', 0)",
}


def begin(db, level):
    """A second connection, in a transaction that has taken its snapshot."""
    writer = db.connect()
    if db.server.family == "postgres":
        writer.execute(f"BEGIN ISOLATION LEVEL {level}")
    else:
        if db.server.family == "mysql":
            writer.execute("SET innodb_lock_wait_timeout = 1")
            writer.execute(f"SET TRANSACTION ISOLATION LEVEL {level}")
        writer.execute("BEGIN")
    writer.query("SELECT name FROM users WHERE id = 2")
    return writer


def attempt(writer, statement):
    try:
        writer.execute(statement)
    except DatabaseError:
        writer.execute("ROLLBACK")
        return False
    return True


def assert_gone(forum):
    forum.sexton.run("purge", "--yes").expect(0)
    assert forum.status() == "purged"
    forum.db.execute("DELETE FROM tickets WHERE id = 3 AND user_id IS NULL")
    assert forum.state() == ERASED


def purge(faulty):
    """Its sleeps take no time, so it soon gives up on an open transaction."""
    return SteppedRun(faulty, "user", 1, "--purge", "--max-time", "8s", command="erase")


@pytest.mark.engines("postgres", "mysql")
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("write", ["child", "grandchild", "referrer"])
def test_a_write_before_the_tombstone_that_commits_after_the_deletes(
    db, sexton, faulty, level, write
):
    forum = Forum(db, sexton)
    with begin(db, level) as writer:
        writer.execute(WRITES[write])
        run = purge(faulty)
        # InnoDB makes the purge wait for the writer's own row, which takes real seconds.
        if db.server.family == "mysql" and run.reach(lambda step: step.kind == "sleep"):
            assert forum.status() != "purged"
            writer.execute("COMMIT")
            run.finish().expect(0)
        else:
            assert not run.finish().expect(0).json["complete"]
            waiting = sexton.run("status", "user", 1, "--json").json["waiting"]["for"]
            assert f"process {writer.value('SELECT pg_backend_pid()')} " in waiting
            assert db.query("SELECT id FROM users") == [(2,)], "only `purged` waits"
            writer.execute("COMMIT")
    assert_gone(forum)


@pytest.mark.parametrize("level", LEVELS[1:])
@pytest.mark.parametrize("write", WRITES)
def test_a_write_after_the_deletes_with_a_snapshot_from_before(db, sexton, faulty, level, write):
    if db.server.family == "sqlite":
        db.execute("PRAGMA journal_mode = wal")
    forum = Forum(db, sexton)
    with begin(db, level) as writer:
        purge(faulty).finish().expect(0)
        was_purged = forum.status() == "purged"
        if attempt(writer, WRITES[write]):
            assert not was_purged
            writer.execute("COMMIT")
    assert_gone(forum)


@pytest.mark.engines("postgres", "mysql")
@pytest.mark.parametrize("level", LEVELS)
def test_a_write_between_the_tombstone_and_the_mark(db, sexton, faulty, level):
    forum = Forum(db, sexton, grace="0s")
    forum.ask()
    with begin(db, level) as writer:
        writer.execute(WRITES["grandchild"])
        run = SteppedRun(faulty, command="purge")
        assert run.reach(lambda step: step.kind == "sleep")
        assert forum.status() != "purged"
        writer.execute("COMMIT")
        run.finish().expect(0)
    assert_gone(forum)


@pytest.mark.parametrize("settings", ["", IN_PIECES], ids=["whole", "pieces"])
def test_a_write_after_each_commit(db, sexton, faulty, settings):
    forum = Forum(db, sexton, settings)

    def start():
        forum.reset()
        return purge(faulty)

    accepted = 0
    for run in stopped_at_each(lambda step: step.kind == "committed" and step.writing, start):
        for statement in WRITES.values():
            try:
                accepted += db.execute(statement)
            except DatabaseError as error:
                assert "sexton:" in str(error) or statement == WRITES["revival"]
        run.finish().expect(0)
        assert_gone(forum)
    assert accepted > 0


@pytest.mark.engines("mysql")
def test_an_unrelated_writer_holds_up_nothing_but_the_last_step(db, sexton, faulty):
    forum = Forum(db, sexton)
    with begin(db, "REPEATABLE READ") as writer:
        writer.execute("INSERT INTO comments VALUES (201, 20)")
        writer.execute("INSERT INTO posts VALUES (21, 2, 0)")
        writer.execute("UPDATE posts SET user_id = NULL WHERE id = 21")
        assert purge(faulty).finish().expect(0).json["ending"] == "waiting"
        assert "wrote to a guarded table" in sexton.run("status", "user", 1).stdout
        # Its guard has locked no gap among the claims, and the purge keeps no new writer waiting.
        db.execute("INSERT INTO comments VALUES (202, 20)")
        db.execute("DELETE FROM comments WHERE id = 202")
    assert_gone(forum)


@pytest.mark.engines("mariadb")
def test_a_log_of_statements_is_warned_of_and_still_safe(engine, sexton, faulty):
    with servers.start(engine, {"binlog_format": "MIXED"}) as server:
        db = server.create_database()
        forum = Forum(db, sexton)
        assert "gap lock" in sexton.run("install").expect(0).stderr
        with begin(db, "REPEATABLE READ") as writer:
            purge(faulty).finish().expect(0)
            assert not attempt(writer, WRITES["grandchild"])
        assert_gone(forum)
        db.close()


@pytest.mark.engines("postgres")
def test_a_prepared_transaction_is_waited_for(engine, sexton, faulty):

    with servers.start(engine, {"max_prepared_transactions": 1}) as server:
        db = server.create_database()
        forum = Forum(db, sexton)
        with begin(db, "READ COMMITTED") as writer:
            writer.execute(WRITES["child"])
            purge(faulty).finish().expect(0)
            writer.execute("PREPARE TRANSACTION 'late'")
        SteppedRun(faulty, command="purge").finish().expect(0)
        assert "prepared transaction 'late'" in sexton.run("status", "user", 1).stdout
        db.execute("COMMIT PREPARED 'late'")
        assert_gone(forum)
        db.close()


@pytest.mark.engines("mysql")
def test_a_prepared_xa_transaction_is_waited_for(engine, sexton, faulty):
    with servers.start(engine) as server:
        db = server.create_database()
        forum = Forum(db, sexton)
        with db.connect() as writer:
            writer.execute("XA START 'late'")
            writer.execute("INSERT INTO comments VALUES (201, 20)")
            writer.execute("XA END 'late'")
            writer.execute("XA PREPARE 'late'")
            purge(faulty).finish().expect(0)
            assert forum.status() == "confirmed"
            writer.execute("XA COMMIT 'late'")
        db.execute("DELETE FROM comments WHERE id = 201")
        assert_gone(forum)
        db.close()


@pytest.mark.engines("sqlite")
def test_a_restricting_row_that_comes_during_the_check_of_a_large_tree(db, sexton, faulty):
    for table in ("users (id", "posts (user_id INT, id", "invoices (post_id INT, id"):
        db.execute(f"CREATE TABLE {table} INT PRIMARY KEY)")
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("INSERT INTO users VALUES (1)")
    db.execute("INSERT INTO posts VALUES (1, 10), (1, 11), (1, 12)")
    sexton.configure(
        db.url,
        "entities: {user: {table: users, grace: 0s}}\n"
        "batch: {max_tree: 2}\n"
        "links: [{from: posts(user_id), to: users},"
        " {from: invoices(post_id), to: posts, on_delete: restrict}]",
    )
    sexton.run("install", "--yes").expect(0)

    def start():
        db.execute("DELETE FROM invoices")
        sexton.run("reset", "--yes").expect(0)
        db.execute("INSERT OR IGNORE INTO users VALUES (1)")
        db.execute("INSERT OR IGNORE INTO posts VALUES (1, 10), (1, 11), (1, 12)")
        db.execute("INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', '1')")
        return purge(faulty)

    accepted = 0
    for run in stopped_at_each(lambda step: step.kind == "begin" and step.writing, start):
        if db.query("SELECT status FROM sexton_tombstone") != [("pending",)]:
            run.finish().expect(0)
            continue
        accepted += db.execute("INSERT INTO invoices VALUES (10, 1)")
        run.finish()
        assert db.value("SELECT status FROM sexton_tombstone") == "blocked"
    assert accepted > 0
