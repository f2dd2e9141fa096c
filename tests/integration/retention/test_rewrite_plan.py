"""The rewrite plan is killed, loses its connection, runs out of time, and meets other sessions."""

import pytest

from servers import Database, wait_until
from stepping import SteppedRun, around_a_commit, stopped_at_each
from writers import Application, finish_against

pytestmark = pytest.mark.engines("postgres")

ALL, SURVIVORS = {1, 2, 3, 4, 5}, {5}
POLICY = "retention: [{name: old, table: t, time: done, before: 2025-01-01, plan: rewrite%s}]"


class Job:
    """Five roots, each with one dependent."""

    def __init__(self, db, sexton, faulty):
        self.db, self._sexton, self._faulty = db, sexton, faulty
        sexton.configure(db.url, POLICY % "")

    def load(self):
        self.db.execute(
            "DROP TABLE IF EXISTS t, c;"
            "CREATE TABLE t (id INT PRIMARY KEY, done DATE);"
            "CREATE TABLE c (id INT REFERENCES t ON DELETE CASCADE);"
            "INSERT INTO t SELECT n, '2020-01-01' FROM generate_series(1, 4) n;"
            "INSERT INTO t VALUES (5, NULL); INSERT INTO c SELECT id FROM t"
        )

    def start(self):
        self.load()
        return SteppedRun(self._faulty)

    def left(self):
        roots, dependents = ({n for (n,) in self.db.query(f"SELECT id FROM {t}")} for t in "tc")
        assert roots == dependents, "a root is half deleted"
        assert self.db.value("SELECT count(*) FROM pg_constraint WHERE contype = 'f'") == 1
        return roots

    def retain(self, **options):
        return self._sexton.run("retain", "--yes", "--json", **options)


@pytest.fixture
def job(db, sexton, faulty):
    return Job(db, sexton, faulty)


def is_a_turn(step):
    changes = ("LOCK", "ALTER", "TRUNCATE")
    return around_a_commit(step) or (step.writing and step.sql.startswith(changes))


def test_killed_at_each_turn_it_has_done_all_or_nothing(job):
    outcomes = []
    for run in stopped_at_each(is_a_turn, job.start):
        run.kill()
        outcomes.append(job.left())
    assert outcomes == [ALL] * (len(outcomes) - 1) + [SURVIVORS]


def test_a_lost_connection_counts_no_row_twice(job):
    for run in stopped_at_each(around_a_commit, job.start):
        run.disconnect()
        assert run.finish().expect(0).changes == {("t", "deleted"): 4, ("c", "deleted"): 4}
        assert job.left() == SURVIVORS


def test_a_write_comes_wholly_before_or_after_it(job):
    orders = set()
    for run in stopped_at_each(is_a_turn, job.start):
        application = Application(job.db, "UPDATE t SET done = NULL WHERE id = 1")
        application.commit()
        application.get_as_far_as(run.step)
        finish_against(run, application)
        came_first = application.took_effect()
        assert job.left() == SURVIVORS | ({1} if came_first else set())
        orders.add(came_first)
    assert orders == {True, False}


def test_tables_that_stay_in_use_are_left_as_they_are(job):
    run = job.start()
    with job.db.connect() as reader:
        reader.execute("BEGIN; SELECT * FROM c")
        assert "other transactions kept its tables in use" in str(run.finish().expect(3))
    assert job.left() == ALL


def test_the_server_ends_a_statement_at_max_lock(db, sexton, job):
    job.load()
    db.execute(
        "CREATE FUNCTION slow() RETURNS boolean LANGUAGE sql AS 'SELECT pg_sleep(3600) IS NULL';"
        "ALTER TABLE c ADD CHECK (slow()) NOT VALID"
    )
    sexton.configure(db.url, POLICY % ", max_lock: 300ms")
    assert "and max_lock is 300ms" in str(job.retain().expect(3))
    assert job.left() == ALL


def test_the_server_frees_the_locks_of_a_stalled_run(db, sexton, job):
    sexton.configure(db.url, POLICY % ", max_lock: 1s")
    run = job.start()
    run.reach(lambda step: step.sql.startswith("TRUNCATE"))
    assert job.left() == ALL
    assert "and max_lock is 1s" in str(run.finish().expect(3))


def test_so_it_does_if_the_run_stalls_between_two_locks(db, sexton, job):
    sexton.configure(db.url, POLICY % ", max_lock: 300ms")
    run = job.start()
    assert run.reach(lambda step: step.sql.startswith("LOCK TABLE"), skip=1)
    db.execute("SET lock_timeout = '30s'")
    assert job.left() == ALL
    run.kill()


@pytest.mark.parametrize(
    "migration",
    [
        "CREATE TABLE heir () INHERITS (c)",
        "CREATE TABLE late (id INT REFERENCES t ON DELETE CASCADE); INSERT INTO late VALUES (5)",
        "ALTER TABLE c RENAME TO was_c; CREATE TABLE c AS SELECT id, 1 AS more FROM was_c",
    ],
    ids=["heir", "key", "swap"],
)
def test_a_migration_since_the_plan_undoes_it(job, migration):
    run = job.start()
    assert run.reach(lambda step: step.writing and step.kind == "begin")
    job.db.execute(migration)
    assert not run.finish().json["complete"]
    assert job.db.value("SELECT count(*) FROM t JOIN c USING (id)") == len(ALL)


def test_survivors_that_have_no_room_undo_it(db, job):
    job.load()
    db.execute("ALTER TABLE c ADD note TEXT; UPDATE c SET note = repeat('x', 3000000)")
    refused = job.retain(env={"TMPDIR": "/nonexistent"}).expect(3)
    assert "cannot be kept in /nonexistent" in str(refused)
    assert job.left() == ALL


def test_a_survivors_bytes_are_not_converted(server, sexton):
    """EUC_JP has two codes for this sign, and Unicode has one."""
    with server.admin() as admin:
        admin.execute(
            f"CREATE DATABASE japanese OWNER {server.owner.user}"
            " TEMPLATE template0 ENCODING 'EUC_JP' LOCALE 'C'"
        )
    with Database(server, "japanese") as db:
        job = Job(db, sexton, None)
        job.load()
        db.execute(
            "ALTER TABLE c ADD sign TEXT; UPDATE c SET sign = convert_from('\\xadf0a2e2', 'EUC_JP')"
        )
        job.retain().expect(0)
        assert db.query("SELECT encode(convert_to(sign, 'EUC_JP'), 'hex') FROM c") == [
            ("adf0a2e2",)
        ]


@pytest.mark.parametrize("plan", ["rewrite", "partition"])
def test_a_half_deleted_tree_is_finished_first(db, sexton, faulty, plan):
    """If a truncation took its root, the next run would take a newcomer with that key for it."""
    partitioned = plan == "partition"
    db.execute(
        f"CREATE TABLE t (id INT PRIMARY KEY, done DATE) {'PARTITION BY HASH (id)' * partitioned};"
        "CREATE TABLE c (id INT PRIMARY KEY, t_id INT)"
    )
    if partitioned:
        db.execute("CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0)")
    db.execute(
        "INSERT INTO t VALUES (1, '2020-01-01'); INSERT INTO c SELECT generate_series(1, 5), 1"
    )
    sexton.configure(
        db.url,
        POLICY % ", where: done IS NOT NULL"
        + "\nlinks: [{from: c(t_id), to: t}]\nguards: false\nbatch: {max_tree: 3}",
    )
    sexton.run("install", "--yes").expect(0)

    def kill_once(arguments, query):
        run = SteppedRun(faulty, *arguments)
        assert run.reach(lambda step: step.kind == "committed" and step.writing and db.value(query))
        run.kill()

    kill_once(["--plan", "atomic"], "SELECT count(*) <= 3 FROM c")
    kill_once(["--plan", plan], "SELECT count(*) = 0 FROM t")
    db.execute("INSERT INTO t VALUES (1, NULL)")
    sexton.run("retain", "--yes", "--plan", "atomic").expect(0)
    assert db.query("SELECT id FROM t") == [(1,)]


def test_the_agent_rewrites_only_in_its_first_run(db, sexton, job):
    def file():
        return db.value("SELECT pg_relation_filenode('t')")

    job.load()
    sexton.configure(db.url, "agent: {poll: 50ms}\n" + POLICY % ", every: 1s")
    sexton.run("install", "--yes").expect(0)
    first = file()
    sexton.start("agent")
    wait_until(lambda: db.value("SELECT count(*) FROM t") == 1, "the backlog has gone")
    second = file()
    db.execute("INSERT INTO t SELECT n, '2020-01-01' FROM generate_series(10, 20) n")
    wait_until(lambda: db.value("SELECT count(*) FROM t") == 1, "the new rows have gone")
    assert first != second == file()
