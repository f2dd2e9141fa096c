"""A purge reads its dead rows again only if another transaction may have written."""

import pytest

from forum import ERASED, Forum
from servers import DatabaseError
from stepping import SteppedRun, stopped_at_each

pytestmark = pytest.mark.engines("postgres")


def purge(faulty):
    return SteppedRun(faulty, "user", 1, "--purge", command="erase")


def is_search(step):
    return not step.writing and "sexton_found" in step.sql and "comments" in step.sql


def searches(run):
    found = run.reach(is_search)
    run.finish().expect(0)
    return found


def test_a_purge_that_wrote_alone_does_not_search(db, sexton, faulty):
    forum = Forum(db, sexton)
    # Autovacuum's ANALYZE is a writer too, and can come at any time.
    for _ in range(3):
        forum.reset()
        if not searches(purge(faulty)):
            break
    else:
        pytest.fail("every purge searched")
    assert (forum.status(), forum.state()) == ("purged", ERASED)


def test_a_write_between_any_two_statements_is_found(db, sexton, faulty):
    forum = Forum(db, sexton)

    def start():
        forum.reset()
        return purge(faulty)

    def changes_rows(step):
        return step.writing and (step.kind == "commit" or step.sql.startswith(("DELETE", "WITH")))

    accepted = 0
    for run in stopped_at_each(changes_rows, start):
        try:
            accepted += db.execute("INSERT INTO comments VALUES (102, 10)")
        except DatabaseError as error:
            assert "sexton:" in str(error)
        run.finish().expect(0)
        assert (forum.status(), forum.state()) == ("purged", ERASED)
    assert accepted > 1


def test_the_dependents_of_a_claimed_row_that_the_application_deleted_are_found(db, sexton):
    forum = Forum(db, sexton)
    sexton.run("erase", "user", 1, "--yes").expect(0)
    db.execute("DELETE FROM posts WHERE id = 10")
    sexton.run("erase", "user", 1, "--purge", "--yes").expect(0)
    assert (forum.status(), forum.state()) == ("purged", ERASED)


def test_a_row_that_a_deferred_trigger_adds_is_found(db, sexton):
    forum = Forum(db, sexton)
    db.execute(
        "CREATE FUNCTION farewell() RETURNS trigger LANGUAGE plpgsql AS"
        " 'BEGIN INSERT INTO comments VALUES (OLD.id + 1000, OLD.id); RETURN NULL; END'"
    )
    db.execute(
        "CREATE CONSTRAINT TRIGGER farewell AFTER DELETE ON posts INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION farewell()"
    )
    sexton.run("erase", "user", 1, "--purge", "--yes").expect(0)
    assert (forum.status(), forum.state()) == ("purged", ERASED)


def test_claims_that_are_loaded_in_bulk_survive_a_second_marking(db, sexton):
    forum = Forum(db, sexton)
    db.execute("INSERT INTO posts SELECT n, 1, 0 FROM generate_series(1000, 1499) n")
    sexton.run("erase", "user", 1, "--yes").expect(0)
    sexton.run("restore", "user", 1, "--yes").expect(0)
    assert db.query("SELECT id FROM posts WHERE gone = 1") == [(12,)]
    sexton.run("erase", "user", 1, "--yes").expect(0)
    db.execute("UPDATE posts SET user_id = 2 WHERE id = 1000")
    sexton.run("agent", "--once").expect(0)
    assert db.value("SELECT count(*) FROM posts WHERE gone = 1") == 502
    sexton.run("erase", "user", 1, "--purge", "--yes").expect(0)
    assert db.query("SELECT id, gone FROM posts ORDER BY id") == [(20, 0), (1000, 0)]
    assert forum.status() == "purged"
