"""What a subscriber makes of events that come from elsewhere: in any order, or bad, or too many."""

import itertools

import pytest

from fleet import event

AT_ONCE = "user: {grace: 0s}"


def dead_letters(service):
    return service.run("dead-letters", "list").json["dead_letters"]


def test_a_plain_event_is_purged_after_the_subscribers_own_grace(fleet):
    orders = fleet.orders()
    fleet.settle()
    plain = event("EntityDeleted", 1, colour="blue")
    fleet.send(
        event("EntityRenamed", "2"), event("EntityDeleted", "2", entityType="shop"), plain, plain
    )
    fleet.settle()
    assert orders.ids("orders", "gone = 1") == [10, 11, 12]
    orders.edit("{table: orders}, ", "{table: orders}, " + AT_ONCE)
    fleet.send(event("EntityDeleted", "2"))
    fleet.settle()
    assert orders.ids("orders") == [10, 11, 12]
    assert orders.db.value("SELECT count(*) FROM sexton_tombstone") == 2
    assert not dead_letters(orders)


@pytest.mark.parametrize(
    ("last", "left"), [("EntityRestored", 6), ("EntityHardDeleteRequested", 0)]
)
@pytest.mark.parametrize("together", [True, False])
def test_every_order_of_arrival_ends_the_same(fleet, last, left, together):
    orders = fleet.orders()
    orders.db.execute("DELETE FROM orders")
    fleet.settle()
    arrivals = []
    for user, order in enumerate(itertools.permutations(range(3))):
        orders.db.execute("INSERT INTO orders VALUES (%s, %s, 0)", [user, user])
        words = [event("EntityDeleted", str(user), managed=True)]
        for kind in ("EntityPurgeProposed", last):
            words.append(event(kind, str(user), deleteEventId=words[0]["eventId"]))
        arrivals.append([words[each] for each in order])
    for wave in [*zip(*arrivals, strict=True), itertools.chain(*arrivals)]:
        fleet.send(*wave)
        if not together:
            fleet.settle()
    fleet.settle()
    assert orders.db.query("SELECT gone FROM orders") == [(0,)] * left
    assert not dead_letters(orders)


def test_bad_events_become_dead_letters_and_block_nothing(fleet):
    orders = fleet.orders(entities="user: {grace: 0s, owner: users}")
    fleet.settle()
    bad = {
        "not a JSON object": b"\xff\x00 {",
        "over 262144 bytes": event("EntityDeleted", "2", padding="x" * 300_000),
        "entityId is missing": event("EntityDeleted", None),
        "entityId is not a text": event("EntityDeleted", {"$ne": 0}),
        "occurredAt is not": event("EntityDeleted", "2", occurredAt="yesterday"),
        "between 1900": event("EntityDeleted", "2", occurredAt="0001-01-01T00:00:00+01:00"),
        "deleteEventId is missing": event("EntityHardDeleteRequested", "2"),
        "a JSON object": b"[" * 100_000,
        'from "intruder"': event("EntityDeleted", "2", "intruder"),
    }
    hostile = event("EntityDeleted", "2' OR '1' = '1", operatorId="'); DROP TABLE orders; --\x00")
    fleet.send(*bad.values(), hostile, event("EntityDeleted", "1"))
    assert orders.run("agent", "--once").json["set_aside"] == len(bad)
    assert orders.ids("orders", "gone = 0") == orders.ids("orders") == [20]
    letters = dead_letters(orders)
    for cause, letter in zip(bad, letters, strict=True):
        assert cause in letter["cause"]
    assert "dead-letters list" in orders.alerts()
    assert "\x00" not in orders.sexton.run("dead-letters", "list").expect(0).stdout

    *useless, intruder = (each["id"] for each in letters)
    assert orders.run("dead-letters", "replay", "--all", code=3).json["replayed"] == 0
    orders.run("dead-letters", "replay", code=2)
    orders.run("dead-letters", "discard", useless[0], 999, code=3)
    assert len(dead_letters(orders)) == len(bad)
    orders.run("dead-letters", "discard", *useless)
    orders.edit("owner: users", "owner: [users, intruder]")
    orders.run("dead-letters", "replay", intruder)
    fleet.settle()
    assert (orders.ids("orders"), dead_letters(orders), orders.alerts()) == ([], [], "")
    orders.run("audit", "--verify")


@pytest.mark.engines("postgres")
def test_an_event_that_fails_five_times_is_set_aside(fleet):
    orders = fleet.orders(entities=AT_ONCE)
    fleet.settle()
    orders.db.execute("ALTER TABLE sexton_deletion ADD CONSTRAINT odd CHECK (entity_id <> '1')")
    fleet.send(event("EntityDeleted", "1"), event("EntityDeleted", "2"))
    fleet.settle()
    assert orders.ids("orders") == [10, 11, 12]
    [letter] = dead_letters(orders)
    assert "failed 5 times" in letter["cause"]
    orders.db.execute("ALTER TABLE sexton_deletion DROP CONSTRAINT odd")
    orders.run("dead-letters", "replay", "--all")
    fleet.settle()
    assert orders.ids("orders") == []


def test_the_cap_pauses_before_anything_is_deleted(fleet):
    orders = fleet.orders("erase: {max_per_hour: 3}", AT_ONCE)
    fleet.settle()
    fleet.send(*(event("EntityDeleted", str(user)) for user in range(1, 6)))
    assert orders.run("agent", "--once").json["ending"] == "paused"
    fleet.settle()
    assert orders.ids("orders", "gone = 0") == [10, 11, 20]
    assert "than the cap allows" in orders.alerts()
    orders.run("resume")
    fleet.settle()
    assert (orders.ids("orders"), orders.alerts()) == ([], "")


@pytest.mark.engines("sqlite")
def test_a_late_answer_cannot_undo_a_newer_one(fleet):
    users = fleet.users("grace: 0s, require: [credit]")
    users.run("erase", "user", 1)
    [deletion] = {
        each["eventId"] for each in fleet.events() if each["eventType"] == "EntityDeleted"
    }

    def answer(kind, sequence, **more):
        fleet.send(event(kind, "1", "credit", deleteEventId=deletion, sequence=sequence, **more))
        fleet.settle()
        return users.standing("user", 1)[0]

    assert answer("EntityDeleteConfirmed", 1) == "pending"
    assert answer("EntityDeleteRefused", 3, reason="a debt") == "blocked"
    assert answer("EntityDeleteConfirmed", 2, final=True) == "blocked"
    assert answer("EntityDeleteConfirmed", 4, final=True) == "purged"
    assert "the purge in credit" in users.run("receipt", "user", 1, code=3).stderr
    answer("EntityPurged", 5, tables={"loans": {"deleted": 7}})
    assert (
        users.run("receipt", "user", 1).json["services"]["credit"]["tables"]["loans"]["deleted"]
        == 7
    )


@pytest.mark.engines("sqlite")
def test_a_stream_that_is_made_anew_is_an_alert(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    for file in fleet.folder.glob("stream.db*"):
        file.unlink()
    users.run("erase", "user", 1)
    fleet.send(event("EntityRenamed", "1"), event("EntityRenamed", "2"))
    for each in (users, orders):
        assert "made anew" in each.run("agent", "--once", code=1).stderr
        assert "stream rewind" in each.alerts()
        each.run("stream", "rewind")
    fleet.settle()
    assert (users.ids("users"), orders.ids("orders"), orders.alerts()) == ([2], [20], "")


def test_ids_that_a_local_copy_cannot_have_match_nothing_and_are_answered(fleet):
    table = [
        "CREATE TABLE users (id VARCHAR(9) PRIMARY KEY)",
        "INSERT INTO users VALUES ('42'), ('042'), ('guest'), ('7')",
    ]
    users = fleet.add("users", "entities: {user: {table: users, grace: 0s}}", table)
    table = ["CREATE TABLE people (id INT PRIMARY KEY)", "INSERT INTO people VALUES (7), (42)"]
    copy = fleet.add("copy", "entities: {user: {table: people, owner: users}}", table)
    fleet.settle()
    users.run("erase", "user", "042", "guest", "7")
    fleet.settle()
    assert (users.ids("users"), copy.ids("people"), dead_letters(copy)) == (["42"], [42], [])
    users.run("receipt", "user", "guest")


@pytest.mark.engines("mariadb")
def test_a_local_copy_may_spell_the_id_as_its_collation_allows(fleet):
    table = "CREATE TABLE people (id VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY)"
    rows = "INSERT INTO people VALUES ('josé')"
    copy = fleet.add("copy", "entities: {user: {table: people, owner: users}}", [table, rows])
    fleet.settle()
    first = event("EntityDeleted", "jose", managed=True)
    fleet.send(first)
    fleet.settle()
    fleet.send(event("EntityHardDeleteRequested", "jose", deleteEventId=first["eventId"]))
    fleet.settle()
    assert (copy.ids("people"), dead_letters(copy)) == ([], [])


@pytest.mark.engines("sqlite")
def test_max_rows_counts_what_is_ordered_during_the_run(fleet):
    orders = fleet.orders()
    fleet.settle()
    first = event("EntityDeleted", "1", managed=True, purgeAt="2999-01-01T00:00:00Z")
    fleet.send(first)
    fleet.settle()
    fleet.send(event("EntityHardDeleteRequested", "1", deleteEventId=first["eventId"]))
    orders.run("purge", "--max-rows", 2, code=3)
    assert len(orders.ids("orders")) == 4
