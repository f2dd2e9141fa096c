"""A sweep works on several tables at once, each with a connection of its own."""

import pytest

import servers
from stepping import SteppedRun, around_a_commit, stopped_at_each
from workflows import OLD

pytestmark = pytest.mark.engines("postgres", "mysql")
only_postgres = pytest.mark.engines("postgres")
walks_pages = pytest.mark.engines("recentpg")

LEAVES = "abcde"
AT_ONCE = ("--workers", 4)
CONFIG = f"""
links: [{", ".join(f"{{from: {table}(t_id), to: t}}" for table in LEAVES)}, {{from: a(too), to: t}}]
retention: [{{name: old, table: t, time: ts, older_than: 1d, ids_reused: false, plan: sweep}}]
"""
ALL_CHANGES = {("t", "deleted"): 2} | {(table, "deleted"): 3 for table in LEAVES}


@pytest.fixture(autouse=True)
def installed(db, sexton):
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP NULL)")
    for table in LEAVES:
        db.execute(f"CREATE TABLE {table} (id INT PRIMARY KEY, t_id INT, too INT)")
    sexton.configure(db.url, CONFIG)
    sexton.run("install", "--yes").expect(0)
    fill(db)


def fill(db):
    """Roots 1 and 2 have expired. Row 5 is an earlier orphan, and both links lead to row 1."""
    for table in ("t", "sexton_sweep", *LEAVES):
        db.execute(f"DELETE FROM {table}")
    db.execute(f"INSERT INTO t VALUES (1, {OLD}), (2, {OLD}), (3, NULL)")
    for table in LEAVES:
        db.execute(f"INSERT INTO {table} VALUES (1,1,2), (2,1,3), (3,2,3), (4,3,3), (5,9,NULL)")


def assert_swept(db):
    for table in LEAVES:
        assert db.query(f"SELECT id FROM {table} ORDER BY 1") == [(4,), (5,)], table
    assert db.value("SELECT count(*) FROM sexton_sweep") == 0


def reach_the_leaves(run):
    assert run.reach(lambda step: step.sql.startswith("DELETE") and "ctid >" in step.sql)


def connections(db):
    return db.value(
        "SELECT count(*) FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name = 'sexton'"
    )


@walks_pages
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [((), 1), (AT_ONCE, 4), (("--workers", 7), 7)],
)
def test_a_small_sweep_has_one_connection_unless_the_user_asks(db, faulty, arguments, expected):
    servers.wait_until(lambda: connections(db) == 0, "the installer has gone")
    run = SteppedRun(faulty, *arguments)
    reach_the_leaves(run)
    assert connections(db) == expected
    assert run.finish().expect(0).changes == ALL_CHANGES
    assert_swept(db)


def test_counts_are_exact_though_a_connection_is_lost_around_every_few_commits(db, faulty):
    run = SteppedRun(faulty, *AT_ONCE)
    losses = 0
    while run.reach(around_a_commit, skip=6):
        run.disconnect()
        losses += 1
    assert losses > 2
    assert run.finish().expect(0).changes == ALL_CHANGES
    assert_swept(db)


def test_killed_at_each_commit_and_finished_by_the_next_run(db, sexton, faulty):
    def start():
        fill(db)
        return SteppedRun(faulty, *AT_ONCE)

    for run in stopped_at_each(lambda step: step.writing and step.kind == "committed", start):
        run.kill()
        assert sexton.run("retain", "--yes", "--json").expect(0).json["complete"]
        assert_swept(db)


@only_postgres
def test_an_error_in_one_table_ends_the_run_and_loses_no_key(db, sexton, faulty):
    run = SteppedRun(faulty, *AT_ONCE)
    assert run.reach(
        lambda step: step.kind == "committed" and db.value("SELECT count(*) = 1 FROM t")
    )
    db.execute("ALTER TABLE c RENAME TO away")
    assert '"public.c" does not exist' in str(run.finish().expect(1))
    db.execute("ALTER TABLE away RENAME TO c")
    sexton.run("retain", "--yes").expect(0)
    assert_swept(db)


@only_postgres
def test_the_tables_do_not_pass_max_rows_together(db, faulty):
    limit = sum(ALL_CHANGES.values())
    run = SteppedRun(faulty, *AT_ONCE, "--max-rows", limit)
    assert run.reach(lambda step: step.writing and step.kind == "commit")
    for table in LEAVES:
        db.execute(f"INSERT INTO {table} SELECT n, 1, 3 FROM generate_series(10, 15) n")
    result = run.finish().expect(0)
    assert result.json["ending"] == "max_rows"
    assert 2 < sum(result.changes.values()) <= limit
