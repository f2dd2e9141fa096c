"""Many deletions share their state, their events and their audit entries."""

import json
from collections import Counter

import jsonschema
import pytest

from fleet import event
from program import ROOT

SCHEMA = json.loads((ROOT / "docs/events.schema.json").read_text())
USERS = 60


def values(rows):
    return ", ".join(str(tuple(each)) for each in rows)


def shop(fleet, grace="0s"):
    """User n has n % 3 posts, and user 7 has a loan, which is repaid."""
    users = fleet.add(
        "users",
        f"entities: {{user: {{table: users, grace: {grace}}}}}",
        [
            "CREATE TABLE users (id INT PRIMARY KEY, n INT)",
            f"INSERT INTO users VALUES {values((n, n) for n in range(USERS + 1))}",
        ],
    )
    posts = values((3 * n + i, n) for n in range(USERS + 1) for i in range(n % 3))
    blog = fleet.add(
        "blog",
        "links: [{from: posts(user_id), entity: user},"
        " {from: loans(user_id), entity: user, on_delete: restrict, when: repaid = 0}]",
        [
            "CREATE TABLE posts (id INT PRIMARY KEY, user_id INT)",
            "CREATE TABLE loans (user_id INT PRIMARY KEY, repaid INT)",
            f"INSERT INTO posts VALUES {posts}",
            "INSERT INTO loans VALUES (7, 1)",
        ],
    )
    fleet.settle()
    return users, blog


def request_all(users):
    users.db.execute(
        "INSERT INTO sexton_request (entity_type, entity_id, operator_id)"
        " SELECT 'user', id, CASE WHEN id = 5 THEN 'ann' END FROM users WHERE id > 0 ORDER BY id"
    )


def count(service, table):
    return service.db.value(f"SELECT count(*) FROM sexton_{table}")


def test_a_batch_has_one_row_and_one_event_for_each_step_and_a_receipt_for_each_entity(fleet):
    users, blog = shop(fleet)
    request_all(users)
    fleet.settle()
    assert (users.ids("users"), blog.ids("posts")) == ([0], [])
    for each in (users, blog):
        assert (count(each, "tombstone"), count(each, "batch")) == (USERS, 1)
        assert (count(each, "outbox"), count(each, "answer"), count(each, "audit")) == (0, 0, 3)
        assert each.run("audit", "--verify").json["entries"] == 2 * USERS + 1

    events = fleet.events()
    for each in events:
        jsonschema.validate(each, SCHEMA)
    assert {each["count"] for each in events if "batchOf" in each} == {USERS}
    steps = ("EntityDeleted", "EntityPurgeProposed", "EntityHardDeleteRequested")
    singles = Counter(
        each["eventType"] for each in events if each["eventType"].startswith("Entity")
    )
    assert singles == dict.fromkeys(steps, USERS)

    for user in (3, 4, 5):
        receipt = users.run("receipt", "user", user).json
        posts = receipt["services"]["blog"]["tables"].get("posts", {"deleted": 0})
        assert (receipt["verified"], posts["deleted"]) == (True, user % 3)
    requested, purged = users.run("audit", "user", 5).json["entries"]
    assert (requested["operator_id"], purged["action"]) == ("ann", "purged")
    assert purged["delete_event_id"] == receipt["deletion"]["delete_event_id"]
    page = users.run("audit", "--after", 4, "--limit", 2).json["entries"]
    assert [(each["id"], each["entity_id"]) for each in page] == [(5, "4"), (6, "5")]


def test_a_refused_and_a_restored_entity_split_off(fleet):
    users, blog = shop(fleet, "7d")
    blog.db.execute("UPDATE loans SET repaid = 0")
    request_all(users)
    fleet.settle()
    users.run("restore", "user", 20)
    users.run("erase", "user", *(n for n in range(1, USERS + 1) if n not in (7, 20)), "--purge")
    fleet.settle()
    assert (users.ids("users"), blog.ids("posts")) == ([0, 7, 20], [21, 60, 61])
    assert count(users, "batch") == count(blog, "batch") == 5
    assert users.standing("user", 7) == ("blocked", ["blog"])
    blog.db.execute("INSERT INTO posts VALUES (62, 20)")


@pytest.mark.engines("sqlite")
def test_a_participant_without_sexton_answers_a_batch_one_entity_at_a_time(fleet):
    users, _ = shop(fleet)
    announcement = event("SubscriberAnnounced", 0, "crm", entityTypes=["user"])
    fleet.send(announcement)
    fleet.settle()
    request_all(users)

    def answer(kind, reply, wanted, **more):
        fleet.settle()
        fleet.send(
            *(
                event(reply, each["entityId"], "crm", deleteEventId=each["deleteEventId"], **more)
                for each in fleet.events()
                if each["eventType"] == kind and wanted(int(each["entityId"]))
            )
        )
        fleet.settle()

    answer("EntityPurgeProposed", "EntityDeleteConfirmed", lambda n: n % 2, final=True)
    assert users.ids("users") == list(range(0, USERS + 1, 2))
    answer("EntityPurgeProposed", "EntityDeleteConfirmed", bool, final=True)
    answer("EntityHardDeleteRequested", "EntityPurged", bool, tables={"cards": {"deleted": 2}})
    for user in (1, 2):
        services = users.run("receipt", "user", user).json["services"]
        assert services["crm"]["tables"]["cards"]["deleted"] == 2


@pytest.mark.engines("sqlite")
def test_a_change_to_one_entity_of_an_audit_entry_is_found(fleet):
    users, _ = shop(fleet)
    request_all(users)
    users.run("agent", "--once")
    triggers = "SELECT name FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = 'sexton_audit'"
    for (name,) in users.db.query(triggers):
        users.db.execute(f"DROP TRIGGER {name}")
    users.db.execute("""UPDATE sexton_audit SET entities = replace(entities, '"9"', '"99"')""")
    assert "has been changed" in users.run("audit", "--verify", code=3).stderr
