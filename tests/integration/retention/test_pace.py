"""The pace that a run chooses by itself, from the size of its job and the server's load."""

import pytest

import servers
from program import finish
from stepping import SteppedRun, around_a_commit
from workflows import OLD

pytestmark = pytest.mark.engines("postgres", "mariadb")
only_postgres = pytest.mark.engines("postgres")

LEAVES = "ab"
ROOTS = 4000  # with their dependents, just enough for a large job
CONFIG = """
links: [{from: a(t_id), to: t}, {from: b(t_id), to: t}]
retention: [{name: old, table: t, time: ts, older_than: 1d, ids_reused: false}]
vacuum: false
"""


def fill(db, sexton, settings="", roots=ROOTS):
    """Each root has 13 rows in each table of leaves. Root 0 is still alive."""
    db.execute("CREATE TABLE digit (n INT)")
    db.execute(f"INSERT INTO digit VALUES {', '.join(f'({n})' for n in range(13))}")
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP NULL)")
    expired = "".join(f", ({n}, {OLD})" for n in range(1, roots + 1))
    db.execute(f"INSERT INTO t VALUES (0, NULL){expired}")
    for table in LEAVES:
        db.execute(f"CREATE TABLE {table} (t_id INT, n INT, PRIMARY KEY (t_id, n))")
        db.execute(f"INSERT INTO {table} SELECT id, n FROM t, digit ORDER BY id, n")
    sexton.configure(db.url, CONFIG + settings)
    return {("t", "deleted"): roots} | {(table, "deleted"): 13 * roots for table in LEAVES}


def assert_done(db, result, changes):
    assert result.expect(0).changes == changes
    assert db.query("SELECT t_id FROM a UNION SELECT t_id FROM b UNION SELECT id FROM t") == [(0,)]


def connections(db):
    if db.server.family == "mysql":
        return db.value("SELECT count(*) - 1 FROM information_schema.processlist")
    return db.value("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'sexton'")


def settle_statistics(db):
    """PostgreSQL would otherwise count the test's own transactions only during the run."""
    if db.server.family == "postgres" and int(db.value("SHOW server_version_num")) >= 150000:
        db.execute("SELECT pg_stat_force_next_flush()")


def most_connections(db, run):
    most = 0
    while run.reach(around_a_commit):
        most = max(most, connections(db))
        run.advance()
    return most


def test_a_large_job_takes_three_connections(db, faulty):
    changes = fill(db, faulty)
    run = SteppedRun(faulty)
    assert most_connections(db, run) == 3
    assert_done(db, run.finish(), changes)


def test_a_run_does_not_take_its_own_work_for_an_application(db, sexton):
    changes = fill(db, sexton)
    settle_statistics(db)
    result = sexton.run("retain", "--yes", "--json", "--verbose", "--batch-size", 20)
    assert "connections that delete: 3" in str(result)
    assert "connections that delete: 1" not in str(result)
    assert_done(db, result, changes)


@only_postgres
@pytest.mark.parametrize(
    ("settings", "roots"),
    [("", 3000), ("throttle: {max_rate: 1000000}", ROOTS), ("throttle: {sentinel: stop}", ROOTS)],
    ids=["small", "rate", "sentinel"],
)
def test_a_small_or_throttled_job_takes_one(db, faulty, settings, roots):
    changes = fill(db, faulty, settings, roots)
    run = SteppedRun(faulty)
    assert most_connections(db, run) == 1
    assert_done(db, run.finish(), changes)


@only_postgres
@pytest.mark.parametrize("plan", ["atomic", "sweep"])
def test_a_refused_connection_is_no_error(db, faulty, plan):
    changes = fill(db, faulty)
    with db.server.admin() as admin:
        admin.execute(f'ALTER DATABASE "{db.name}" CONNECTION LIMIT 3')
    run = SteppedRun(faulty, "--plan", plan)
    assert most_connections(db, run) == 2, "the test has the third"
    assert_done(db, run.finish(), changes)


@only_postgres
def test_half_of_the_free_connections_are_left_to_the_application(db, sexton):
    changes = fill(db, sexton, "throttle: {rest: 0}")
    with db.server.admin() as admin:
        admin.execute(f'ALTER DATABASE "{db.name}" CONNECTION LIMIT 4')
    result = sexton.run("retain", "--yes", "--json", "--verbose")
    assert "connections that delete: 2" in str(result)
    assert_done(db, result, changes)


@only_postgres
def test_counts_are_exact_though_one_of_three_connections_is_lost(db, faulty):
    changes = fill(db, faulty)
    run = SteppedRun(faulty, "--batch-size", 200)
    assert run.reach(lambda step: around_a_commit(step) and connections(db) == 3)
    while run.reach(around_a_commit, skip=4):
        run.disconnect()
    assert_done(db, run.finish(), changes)


@only_postgres
def test_an_application_that_wakes_up_gets_the_connections_back(db, faulty):
    changes = fill(db, faulty)
    settle_statistics(db)
    run = SteppedRun(faulty, "--batch-size", 20, "--verbose", sees_load=True)
    assert run.reach(around_a_commit, skip=6)
    assert connections(db) == 3
    while connections(db) > 1:
        for _ in range(20):
            db.execute("UPDATE t SET ts = NULL WHERE id = 0")
        assert run.reach(around_a_commit, skip=1)
    assert_done(db, run.finish(), changes)


@pytest.mark.engines("recentpg", "mysql")
@pytest.mark.parametrize("statement", ["SELECT 1", "UPDATE t SET ts = NULL WHERE id = 0"])
def test_batches_are_short_beside_an_application(db, sexton, statement):
    changes = fill(db, sexton, "throttle: {sentinel: stop}", roots=400)
    (sexton.folder / "stop").touch()
    run = sexton.start("retain", "--yes", "--json", "--verbose")
    servers.wait_until(lambda: connections(db) == 1, "the run has connected")
    with db.connect() as application:
        for _ in range(1000):
            application.execute(statement)
    (sexton.folder / "stop").unlink()
    result = finish(run)
    assert "other clients are using the server: short batches" in str(result)
    assert "batch of 4 candidates" in str(result)
    assert_done(db, result, changes)
