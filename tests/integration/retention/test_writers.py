"""An application writes, from a connection of its own, at each step of a batch."""

from typing import NamedTuple

import pytest

from stepping import SteppedRun, stopped_at_each
from workflows import NEW, OLD, POLICY, Workflows, difference, ids, summed, with_only
from writers import Application, finish_against


class Write(NamedTuple):
    """Made before the run, it leaves `ids` in `table`. Made after it, it fails or finds no row."""

    sql: str
    table: str
    ids: set[int]


UPDATES = {
    "flow-resumes": Write("UPDATE flow SET ts = NULL WHERE id = 2", "step", {1, 2, 21, 22}),
    "step-moves": Write("UPDATE step SET parent = 0 WHERE id = 21", "output", {1, 2, 21}),
    "leaf-moves": Write("UPDATE output SET parent = 1 WHERE id = 21", "output", {1, 2, 21}),
    "log-is-refreshed": Write(f"UPDATE log SET ts = {NEW} WHERE id = 21", "flow", {0, 2}),
}

# Without a foreign key, nothing makes these wait for the row that they refer to.
NEW_REFERENCES = {
    "leaf-is-added": Write(f"INSERT INTO output VALUES (99, 21, {OLD})", "output", {1, 2}),
    "step-is-added": Write(f"INSERT INTO step VALUES (99, 2, {OLD})", "step", {1, 2}),
    "young-log-is-added": Write(f"INSERT INTO log VALUES (99, 21, {NEW})", "flow", {0, 2}),
    "bill-is-added": Write(f"INSERT INTO bill VALUES (99, 2, {OLD})", "flow", {0, 2}),
    "image-is-shared": Write("INSERT INTO flow VALUES (99, 1, NULL)", "image", {0, 1}),
}

RACES = [
    *(pytest.param(write, False, id=f"{name}-links") for name, write in UPDATES.items()),
    *(pytest.param(write, True, id=f"{name}-keys") for name, write in UPDATES.items()),
    *(pytest.param(write, True, id=f"{name}-keys") for name, write in NEW_REFERENCES.items()),
]


def in_a_batch(step):
    return step.writing and step.kind != "committed"


@pytest.mark.engines("postgres", "mysql")
@pytest.mark.parametrize("holds", [False, True], ids=["commits", "holds"])
@pytest.mark.parametrize(("write", "foreign_keys"), RACES)
def test_the_write_comes_wholly_before_or_after(db, sexton, faulty, write, foreign_keys, holds):
    race(db, sexton, faulty, write, foreign_keys, holds)


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_flow_resumes_on_sqlite(db, sexton, faulty, journal):
    db.execute(f"PRAGMA journal_mode = {journal}")
    race(db, sexton, faulty, UPDATES["flow-resumes"], foreign_keys=True, holds=True)


def race(db, sexton, faulty, write, foreign_keys, holds):
    flows = Workflows(db, sexton, foreign_keys=foreign_keys)

    def retain():
        return sexton.run("retain", POLICY, "--yes", "--json").expect(0)

    def start():
        flows.reset()
        return SteppedRun(faulty, POLICY)

    serial = {False: (retain().changes, flows.state())}
    flows.reset()
    db.execute(write.sql)
    serial[True] = (retain().changes, flows.state())
    assert ids(flows.state(), write.table) == write.ids

    orders = set()
    for run in stopped_at_each(in_a_batch, start):
        application = Application(db, write.sql)
        if not holds:
            application.commit()
        application.get_as_far_as(run.step)
        results = [finish_against(run, application)]
        came_first = application.took_effect()
        if not results[0].json["complete"]:
            results.append(retain())
        assert (summed(results), flows.state()) == serial[came_first]
        orders.add(came_first)
    assert orders == {True, False}


@pytest.mark.engines("postgres")
@pytest.mark.parametrize("foreign_keys", [True, False], ids=["keys", "links"])
def test_an_application_that_locks_leaves_first_never_fails(db, sexton, faulty, foreign_keys):
    flows = Workflows(db, sexton, foreign_keys=foreign_keys)
    expected = with_only({0}, flows.state())
    rows = [("output", 21), ("step", 21), ("flow", 2)]
    statements = [f"SELECT id FROM {table} WHERE id = {key} FOR UPDATE" for table, key in rows]

    def start():
        flows.reset()
        return SteppedRun(faulty, POLICY)

    for run in stopped_at_each(in_a_batch, start):
        application = Application(db, *statements)
        application.commit()
        application.get_as_far_as(run.step)
        complete = run.finish().expect(0).json["complete"]
        assert application.rows() in ([1, 1, 1], [1, 1, 0], [1, 0, 0], [0, 0, 0])
        if not complete:
            sexton.run("retain", POLICY, "--yes").expect(0)
        assert flows.state() == expected


@pytest.mark.engines("postgres", "mysql")
@pytest.mark.parametrize("foreign_keys", [True, False], ids=["keys", "links"])
@pytest.mark.parametrize(
    ("table", "key"), [("flow", 4), ("step", 41), ("output", 42), ("visit", 4)]
)
def test_a_locked_row_stops_only_its_own_root(db, sexton, faulty, foreign_keys, table, key):
    flows = Workflows(db, sexton, foreign_keys=foreign_keys, expired=7)
    before = flows.state()
    with db.connect() as application:
        application.execute("BEGIN")
        application.execute(f"SELECT id FROM {table} WHERE id = {key} FOR UPDATE")
        result = SteppedRun(faulty, POLICY).finish().expect(0)
    assert flows.state() == with_only({0, 4}, before)
    assert result.changes == difference(before, flows.state())
    assert (result.json["complete"], result.json["blocked"]) == (False, 0)
