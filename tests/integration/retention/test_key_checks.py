"""With foreign key checks off, a write or a migration at any step leaves no orphan."""

import re

import pytest

from key_checks import turns_checks_off, unchecked_url
from servers import DatabaseError, PgBouncer
from stepping import SteppedRun, stopped_at_each
from writers import Application, finish_against

POLICY = "retention: [{name: old, table: flow, time: done, before: 2025-01-01}]\n"
ENTITY = "entities: {flow: {table: flow}}\nguards: false\n"
LINK = "links: [{from: flow(team), to: team}]\norphans: {observe: 0s, max_share: 1}\n"

# Each table's parent, and what its foreign key does.
LEAVES = {"step": ("flow", "CASCADE")}
TREE = {**LEAVES, "output": ("step", "CASCADE"), "visit": ("flow", "SET NULL")}
RESTRICTED = {**LEAVES, "bill": ("flow", "NO ACTION")}

NEW_STEP = "INSERT INTO step VALUES (-{0}, {0})"
NEW_OUTPUT = "INSERT INTO output VALUES (-{0}, {0})"
NEW_VISIT = "INSERT INTO visit VALUES (-{0}, {0})"
NEW_BILL = "INSERT INTO bill VALUES (-{0}, {0})"


class Flows:
    """Each attempt deletes a new flow, which has a row of the same number in each table."""

    def __init__(self, db, tables, more=""):
        self.db, self.tables, self.number = db, dict(tables), 0
        db.execute("CREATE TABLE flow (id INT PRIMARY KEY, team INT, done DATE)")
        for name, (parent, action) in tables.items():
            db.execute(
                f"CREATE TABLE {name} (id INT PRIMARY KEY, parent INT,"
                f" FOREIGN KEY (parent) REFERENCES {parent} (id) ON DELETE {action} {more})"
            )

    def plant(self):
        self.number += 1
        if "bill" in self.tables:
            self.db.execute("DELETE FROM bill")
        self.db.execute("DELETE FROM flow")
        self.db.execute(f"INSERT INTO flow VALUES ({self.number}, {self.number}, '2020-01-01')")
        for name in self.tables:
            if name != "bill":
                self.db.execute(f"INSERT INTO {name} VALUES ({self.number}, {self.number})")

    def count(self, table):
        return self.db.value(f"SELECT count(*) FROM {table}")

    def assert_no_orphans(self):
        for name, (parent, _) in self.tables.items():
            orphans = f"SELECT * FROM {name} WHERE parent NOT IN (SELECT id FROM {parent})"
            assert self.db.query(f"{orphans} AND parent IS NOT NULL") == [], name


def touches_the_tree(step):
    about = re.search(r'"(flow|step|output|visit|bill)"|^SET ', step.sql)
    return step.writing and about is not None


def at_each_step(start):
    """Stops before each statement on the tree, and before the commit that follows one."""
    seen, last = [], ""

    def is_wanted(step):
        nonlocal last
        if step.kind == "begin":
            last = ""
        if touches_the_tree(step):
            last = step.sql
            seen.append(step.sql)
        return touches_the_tree(step) or (step.kind == "commit" and last != "")

    yield from stopped_at_each(is_wanted, start)
    return seen


def race(flows, start, write, *, unchecked=True):
    """The application makes its write at each step, and commits once the run waits for it."""
    orders, statements = set(), []

    def attempts():
        statements.extend((yield from at_each_step(start)))

    for run in attempts():
        application = Application(flows.db, write.format(flows.number))
        application.get_as_far_as(run.step)
        result = finish_against(run, application)
        came_first = application.took_effect()
        orders.add(came_first)
        flows.assert_no_orphans()
        yield result, came_first
    assert orders == {True, False} or flows.db.server.family == "sqlite"
    if flows.db.server.family != "sqlite":
        assert any(map(turns_checks_off, statements)) == unchecked


def retaining(flows, faulty):
    def start():
        flows.plant()
        return SteppedRun(faulty)

    return start


@pytest.mark.parametrize(
    ("tables", "write"),
    [(LEAVES, NEW_STEP), (TREE, NEW_OUTPUT), (TREE, NEW_VISIT), (RESTRICTED, NEW_BILL)],
    ids=["leaf", "grandchild", "set-null", "restrict"],
)
def test_retention_against_a_new_reference(db, sexton, faulty, tables, write):
    flows = Flows(db, tables)
    sexton.configure(unchecked_url(db), POLICY)
    unchecked = "bill" not in tables or db.server.family != "mysql"
    for result, came_first in race(flows, retaining(flows, faulty), write, unchecked=unchecked):
        if flows.count("flow") == 0:
            added = came_first and write != NEW_BILL
            assert sum(result.changes.values()) == 1 + len(tables.keys() - {"bill"}) + added


@pytest.mark.engines("postgres")
def test_the_engines_cascade_is_counted_exactly(db, sexton, faulty):
    flows = Flows(db, {**LEAVES, "output": ("step", "CASCADE")})
    sexton.configure(db.url, POLICY)
    assert "step" not in str(
        sexton.run("retain", "--dry-run", "--json").json["policies"][0]["statements"]
    )
    for result, came_first in race(flows, retaining(flows, faulty), NEW_OUTPUT, unchecked=False):
        if flows.count("flow") == 0:
            assert result.changes["output", "deleted"] == 1 + came_first


@pytest.mark.engines("postgres")
@pytest.mark.parametrize(
    ("tables", "write"),
    [(LEAVES, NEW_STEP), (TREE, NEW_OUTPUT), (RESTRICTED, NEW_BILL)],
    ids=["leaf", "grandchild", "restrict"],
)
def test_a_deferred_key_is_checked_at_any_step(db, sexton, faulty, tables, write):
    """The reference is written before the run, and takes no lock until its commit."""
    flows = Flows(db, tables, "DEFERRABLE INITIALLY DEFERRED")
    sexton.configure(unchecked_url(db), POLICY)
    applications, orders = [], set()

    def start():
        flows.plant()
        applications.append(Application(db, write.format(flows.number)))
        applications[-1].wait_until_written()
        return SteppedRun(faulty)

    for run in at_each_step(start):
        applications[-1].commit()
        applications[-1].wait_briefly_for_commit()
        run.finish().expect(0)
        orders.add(applications[-1].took_effect())
        flows.assert_no_orphans()
    assert not applications[-1].took_effect()
    assert orders == {True, False}


@pytest.mark.engines("postgres", "mariadb")
@pytest.mark.parametrize("batch", ["", "batch: {max_tree: 2}"], ids=["whole", "chunked"])
def test_a_purge_against_a_new_reference(db, sexton, faulty, batch):
    flows = Flows(db, {**LEAVES, "output": ("step", "CASCADE")})
    sexton.configure(unchecked_url(db), ENTITY + batch)
    sexton.run("install", "--yes").expect(0)

    def start():
        flows.plant()
        return SteppedRun(faulty, "flow", flows.number, "--purge", command="erase")

    assert list(race(flows, start, NEW_OUTPUT))


@pytest.mark.engines("postgres", "mariadb")
def test_an_orphan_clean_up_against_a_new_reference(db, sexton, faulty):
    flows = Flows(db, LEAVES)
    db.execute("CREATE TABLE team (id INT PRIMARY KEY)")
    db.execute("INSERT INTO team VALUES (-1)")
    sexton.configure(unchecked_url(db), LINK)
    sexton.run("install", "--yes").expect(0)

    def start():
        flows.plant()
        for _ in range(2):
            sexton.run("orphans", "scan").expect(0)
        return SteppedRun(faulty, "approve", "--all", command="orphans")

    assert list(race(flows, start, NEW_STEP))


def migrate_at_each_step(flows, faulty, prepare, *statements, session=None):
    """Yields whether the migration took effect, and the result of the run that it met."""

    def start():
        prepare()
        return SteppedRun(faulty)

    orders = set()
    for run in at_each_step(start):
        migration = Application(session or flows.db, *statements)
        migration.commit()
        migration.wait_briefly_for_commit(0.15)
        result = run.finish().expect(0)
        try:
            rows = migration.rows()
        except DatabaseError:
            rows = None
        orders.add(result.json["ending"])
        yield rows, result
    assert "outdated" in orders


def late_table(flows, name="late", session=None):
    def prepare():
        (session or flows.db).execute(f"DROP TABLE IF EXISTS {name}")
        flows.plant()
        (session or flows.db).execute(f"CREATE TABLE {name} (id INT PRIMARY KEY, parent INT)")
        (session or flows.db).execute(f"INSERT INTO {name} VALUES (1, {flows.number})")

    return prepare


@pytest.mark.engines("postgres", "mysql")
@pytest.mark.parametrize("tables", [LEAVES, TREE], ids=["leaves", "tree"])
def test_a_new_foreign_key(db, sexton, faulty, tables):
    flows = Flows(db, tables)
    sexton.configure(unchecked_url(db), POLICY)
    key = "ALTER TABLE late ADD FOREIGN KEY (parent) REFERENCES flow (id) ON DELETE CASCADE"
    for rows, _ in migrate_at_each_step(flows, faulty, late_table(flows), key):
        assert flows.count("flow") == (rows is not None)
        assert flows.count("late") == 1


@pytest.mark.engines("mysql")
def test_a_new_foreign_key_in_a_database_that_the_user_cannot_see(db, server, sexton, faulty):
    flows = Flows(db, LEAVES)
    sexton.configure(unchecked_url(db), POLICY)
    key = f"ALTER TABLE late ADD FOREIGN KEY (parent) REFERENCES {db.name}.flow (id)"
    with server.create_database() as other:
        prepare = late_table(flows, session=other)
        for rows, _ in migrate_at_each_step(flows, faulty, prepare, key, session=other):
            assert flows.count("flow") == (rows is not None)
        prepare()
        other.execute(key)
        assert sexton.run("retain", "--yes", "--json").expect(0).json["blocked"] == 1
        assert flows.count("flow") == 1


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("has_own_key", [False, True], ids=["parents-key", "own-key"])
def test_a_partition_that_is_attached(db, sexton, faulty, has_own_key):
    flows = Flows(db, TREE)
    key = "ADD FOREIGN KEY (parent) REFERENCES flow ON DELETE CASCADE"
    db.execute("CREATE TABLE part (id INT PRIMARY KEY, parent INT) PARTITION BY LIST (id)")
    db.execute("CREATE TABLE part_0 PARTITION OF part FOR VALUES IN (0)")
    db.execute(f"ALTER TABLE {'part_0' if has_own_key else 'part'} {key}")
    sexton.configure(unchecked_url(db), POLICY)
    attach = "ALTER TABLE part ATTACH PARTITION late FOR VALUES IN (1)"
    statements = [attach, f"ALTER TABLE late {key}"] if has_own_key else [attach]
    prepare, orders = late_table(flows), set()

    def start():
        prepare()
        return SteppedRun(faulty)

    for run in at_each_step(start):
        migration = Application(db, *statements)
        migration.commit()
        migration.wait_briefly_for_commit()
        run.finish().expect(0)
        try:
            migration.rows()
        except DatabaseError:
            orders.add("after")
        else:
            orders.add("before")
            assert flows.count("late") == flows.count("flow")
    assert orders == {"before", "after"}


def swap_columns(table, column):
    return [
        f"ALTER TABLE {table} RENAME COLUMN {column} TO former",
        f"ALTER TABLE {table} ADD COLUMN {column} INT",
    ]


@pytest.mark.parametrize(
    "migration",
    [
        pytest.param(
            swap_columns("step", "parent"),
            id="column",
            marks=pytest.mark.engines("postgres", "mysql"),
        ),
        pytest.param(
            swap_columns("flow", "code"),
            id="referred",
            marks=pytest.mark.engines("postgres", "mysql"),
        ),
        pytest.param(
            [
                "CREATE SCHEMA old",
                "ALTER TABLE step SET SCHEMA old",
                "CREATE TABLE step (LIKE old.step)",
            ],
            id="schema",
            marks=pytest.mark.engines("postgres"),
        ),
    ],
)
def test_a_name_that_passes_to_something_without_the_key(db, sexton, faulty, migration):
    db.execute("CREATE TABLE flow (id INT PRIMARY KEY, code INT UNIQUE, done DATE)")
    db.execute(
        "CREATE TABLE step (id INT PRIMARY KEY, parent INT,"
        " FOREIGN KEY (parent) REFERENCES flow (code) ON DELETE CASCADE)"
    )
    db.execute("INSERT INTO flow VALUES (1, 1, '2020-01-01')")
    db.execute("INSERT INTO step VALUES (1, 1)")
    sexton.configure(unchecked_url(db), POLICY)
    run = SteppedRun(faulty)
    assert run.reach(lambda step: step.writing and step.kind == "begin")
    for statement in migration:
        db.execute(statement)
    assert run.finish().expect(0).json["ending"] == "outdated"
    assert db.value("SELECT count(*) FROM flow") == 1


@pytest.mark.engines("postgres")
def test_a_new_trigger_misses_no_row(db, sexton, faulty):
    flows = Flows(db, LEAVES)
    db.execute(
        "CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'"
    )
    sexton.configure(unchecked_url(db), POLICY)
    trigger = "CREATE TRIGGER keep BEFORE DELETE ON flow FOR EACH ROW EXECUTE FUNCTION keep()"

    def prepare():
        db.execute("DROP TRIGGER IF EXISTS keep ON flow")
        flows.plant()

    for rows, _ in migrate_at_each_step(flows, faulty, prepare, trigger, "SELECT * FROM flow"):
        assert flows.count("flow") == flows.count("step") == rows[1]


@pytest.mark.engines("recentpg")
def test_a_poolers_next_client_has_its_keys_checked(db, server, sexton):
    flows = Flows(db, LEAVES)
    flows.plant()
    grant = "SET ON PARAMETER session_replication_role"
    with PgBouncer(server, pool_size=1) as bouncer, db.admin() as admin:
        sexton.configure(bouncer.url(db.name), POLICY)
        admin.execute(f"GRANT {grant} TO {server.owner.user}")
        try:
            assert turns_checks_off(sexton.run("retain", "--yes", "--json").expect(0).stdout)
        finally:
            admin.execute(f"REVOKE {grant} FROM {server.owner.user}")
        with bouncer.connect(db.name) as client, pytest.raises(DatabaseError, match="foreign key"):
            client.execute(NEW_STEP.format(1))
