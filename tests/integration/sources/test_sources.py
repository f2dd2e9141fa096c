"""Deletions that start from other systems' topics, on the embedded stream."""

import sqlite3
from contextlib import closing

import pytest

from change_events import Message, change, deleted, inserted, publish, updated
from fleet import event
from servers import wait_until

CDC = "cdc.public.users"
DEBEZIUM = f"{{topic: {CDC}, format: debezium, entity: user}}"
EVENTS = "{topic: own, format: json, entity: user, when: {/type: UserDeleted}, id: /user/id}"

on_sqlite = pytest.mark.engines("sqlite")


def owner(fleet, grace="0s", source=DEBEZIUM, mark="gone", more="guards: false"):
    service = fleet.add(
        "users",
        f"entities: {{user: {{table: users, grace: {grace}}}}}\n"
        f"tables: {{users: {{mark: {mark}}}, posts: {{mark: gone}}}}\n"
        f"links: [{{from: posts(user_id), to: users}}]\nsources: [{source}]\n{more}",
        [
            "CREATE TABLE users (id INT PRIMARY KEY, gone INT NOT NULL, state CHAR(1))",
            "CREATE TABLE posts (id INT PRIMARY KEY, user_id INT, gone INT NOT NULL)",
            "INSERT INTO users VALUES (1, 0, '0'), (2, 0, '0'), (3, 0, '0')",
            "INSERT INTO posts VALUES (10, 1, 0), (20, 2, 0), (30, 3, 0)",
        ],
    )
    service.run("agent", "--once")
    return service


def linker(fleet, grace="0s", source=DEBEZIUM, more=""):
    service = fleet.orders(f"sources: [{source}]\n{more}", f"user: {{grace: {grace}}}")
    service.run("agent", "--once")
    return service


def receive(fleet, service, *messages, topic=CDC):
    """Returns how the counts of that topic's outcomes have changed."""

    def counts():
        return service.run("status").json["sources"][topic]["outcomes"]

    before = counts()
    publish(fleet, topic, *messages)
    service.run("agent", "--once")
    return {name: n - before[name] for name, n in counts().items() if n != before[name]}


def deletions(service):
    return service.db.query("SELECT entity_id, status FROM sexton_tombstone ORDER BY id")


def user_deleted(user, **more):
    return {"type": "UserDeleted", "user": {"id": user}, **more}


def test_a_plain_delete_in_the_owner_reaches_every_service(fleet):
    users, orders = owner(fleet), fleet.orders()
    fleet.settle()
    users.db.execute("DELETE FROM users WHERE id = 1")
    noise = [change("r", after={"id": 2, "gone": 1}), None, updated(3, gone=0), updated(3)]
    assert receive(fleet, users, deleted(1), deleted(2), *noise) == {
        "deleted": 1,
        "alive": 1,
        "snapshot": 1,
        "null_payload": 1,
        "unmatched": 1,
        "no_mark": 1,
    }
    fleet.settle()
    assert (users.ids("users"), users.ids("posts")) == ([2, 3], [20, 30])
    assert orders.ids("orders") == [20]
    receipt = users.run("receipt", "user", 1).json
    assert receipt["deletion"]["operator_id"] == f"source:{CDC}"
    assert receipt["services"]["orders"]["tables"]["orders"]["deleted"] == 3
    assert users.run("status").json["sources"][CDC]["ignored"] == 5


@pytest.mark.parametrize("guards", ["true", "false"])
def test_a_soft_delete_is_undone_and_a_replay_of_either_changes_nothing(fleet, guards):
    users, orders = owner(fleet, grace="1h", more=f"guards: {guards}"), fleet.orders()
    fleet.settle()
    first, touch, undo, second = (updated(1, gone=gone) for gone in (1, 1, 0, 1))

    def apply(event, *replays):
        users.db.execute(f"UPDATE users SET gone = {event['after']['gone']} WHERE id = 1")
        counts = receive(fleet, users, event, *replays)
        fleet.settle()
        return counts, users.ids("posts", "gone = 1"), orders.ids("orders", "gone = 1")

    assert apply(first, touch) == ({"deleted": 1, "unmatched": 1}, [10], [10, 11, 12])
    assert apply(undo, first) == ({"restored": 1, "repeated": 1}, [], [12])
    assert apply(second, undo) == ({"deleted": 1, "unmatched": 1}, [10], [10, 11, 12])
    users.run("stream", "rewind")
    fleet.settle()
    assert deletions(users) == [("1", "restored"), ("1", "pending")]
    users.run("restore", "user", 1)
    assert users.ids("users", "gone = 0") == [1, 2, 3]


@on_sqlite
def test_sextons_own_marks_and_deletes_start_nothing(fleet):
    users = owner(fleet, grace="1h")
    users.run("erase", "user", 1, 2)
    users.run("restore", "user", 2)
    marks = [updated(1, gone=1), updated(2, gone=1), updated(2, gone=0)]
    assert receive(fleet, users, *marks) == {"already_deleted": 1, "alive": 1, "unmatched": 1}
    users.run("erase", "user", 1, 3, "--purge")
    assert receive(fleet, users, deleted(1), deleted(3)) == {"already_deleted": 2}
    assert deletions(users) == [("1", "purged"), ("2", "restored"), ("3", "purged")]


@on_sqlite
def test_a_reused_id_survives_a_replay_and_can_be_deleted_in_its_turn(fleet):
    users = owner(fleet)
    users.db.execute("DELETE FROM users WHERE id = 1")
    old = deleted(1)
    receive(fleet, users, old)
    users.db.execute("INSERT INTO users VALUES (1, 0, '0')")
    users.db.execute("INSERT INTO posts VALUES (11, 1, 0)")
    assert receive(fleet, users, inserted(1, gone=0), old) == {"unmatched": 1, "repeated": 1}
    assert users.ids("posts", "gone = 0") == [11, 20, 30]
    users.db.execute("DELETE FROM users WHERE id = 1")
    assert receive(fleet, users, deleted(1)) == {"deleted": 1}
    assert users.ids("posts") == [20, 30]


def test_a_row_that_returns_before_the_purge_is_not_taken(fleet):
    users = owner(fleet, source=EVENTS)
    users.run("hold", "add", "user", 1, "--reason", "a case")
    users.db.execute("DELETE FROM users WHERE id = 1")
    publish(fleet, "own", user_deleted(1))
    users.sexton.run("agent", "--once")
    assert users.standing("user", 1)[0] == "blocked"
    users.db.execute("INSERT INTO users VALUES (1, 0, '0')")
    users.run("hold", "release", "user", 1)
    assert "living row" in users.run("purge", code=3).stdout
    users.run("restore", "user", 1)
    assert users.ids("users", "gone = 0") == [1, 2, 3]
    assert users.ids("posts", "gone = 0") == [10, 20, 30]


@pytest.mark.engines("postgres", "mysql")
def test_a_message_that_overtakes_its_commit_waits_for_it(fleet):
    users = owner(fleet)
    with users.db.connect() as application:
        application.execute("BEGIN")
        application.execute("DELETE FROM users WHERE id = 1")
        assert receive(fleet, users, deleted(1)) == {}
        assert users.run("status").json["sources"][CDC]["unread"] == 1
        application.execute("COMMIT")
    assert receive(fleet, users) == {"deleted": 1}
    assert users.ids("posts") == [20, 30]


@on_sqlite
def test_an_event_about_a_living_row_waits_as_a_dead_letter(fleet):
    users = owner(fleet, source=EVENTS)
    assert receive(fleet, users, user_deleted(1), topic="own") == {"dead_letter": 1}
    assert "is alive here" in users.run("dead-letters", "replay", "--all", code=3).stdout
    users.db.execute("DELETE FROM users WHERE id = 1")
    users.run("dead-letters", "replay", "--all")
    users.run("agent", "--once")
    assert users.ids("posts") == [20, 30]


@on_sqlite
def test_only_the_deleted_value_of_a_mark_starts_a_deletion(fleet):
    users = owner(fleet, mark='{column: state, live: "0", deleted: "2"}')
    users.db.execute("UPDATE users SET state = CAST(id AS CHAR) WHERE id < 3")
    events = [updated(1, state="1"), updated(2, state="2"), updated(3, state="2")]
    assert receive(fleet, users, *events) == {"unmatched": 1, "deleted": 1, "alive": 1}
    assert (users.ids("users"), users.ids("posts")) == ([1, 3], [10, 30])


def test_a_service_that_only_links_follows_the_topic(fleet):
    source = f"{{topic: {CDC}, format: debezium, entity: user, mark: deleted_at}}"
    orders = linker(fleet, source=source)
    old = deleted(2)
    history = [deleted(1), old, inserted(2, deleted_at=None), updated(3, deleted_at=1760000000000)]
    assert receive(fleet, orders, *history) == {"deleted": 2, "alive": 1, "unmatched": 1}
    assert receive(fleet, orders, old, deleted(3)) == {"repeated": 1, "already_deleted": 1}
    assert orders.ids("orders") == orders.ids("orders", "gone = 0") == [20]
    assert orders.run("receipt", "user", 1).json["verified"]
    receive(fleet, orders, inserted(1, deleted_at=None))
    orders.run("agent", "--once")
    orders.db.execute("INSERT INTO orders VALUES (13, 1, 0)")
    orders.run("stream", "rewind")
    orders.run("agent", "--once")
    assert orders.ids("orders") == [13, 20]


@on_sqlite
def test_a_deletion_that_is_undone_and_repeated_gets_a_new_grace_period(fleet):
    orders = linker(fleet, grace="1h")
    receive(fleet, orders, deleted(1), deleted(2))
    snapshot = change("r", after={"id": 2})
    snapshot["ts_ms"] += 1
    assert receive(fleet, orders, inserted(1), deleted(1), snapshot) == {
        "restored": 2,
        "deleted": 1,
    }
    assert sorted(deletions(orders)) == [("1", "pending"), ("1", "restored"), ("2", "restored")]
    assert orders.ids("orders", "gone = 0") == [20]


@on_sqlite
def test_a_restored_backup_repeats_the_deletions_and_spares_a_newcomer(fleet):
    orders = linker(fleet)
    with closing(sqlite3.connect(":memory:")) as backup:
        orders.db.driver.backup(backup)
        receive(fleet, orders, deleted(1), deleted(2))
        assert orders.ids("orders") == []
        publish(fleet, CDC, inserted(2))
        backup.backup(orders.db.driver)
    orders.db.execute("INSERT INTO orders VALUES (21, 2, 0)")
    assert receive(fleet, orders) == {"deleted": 1, "alive": 1, "unmatched": 1}
    assert orders.ids("orders") == orders.ids("orders", "gone = 0") == [21]


@on_sqlite
def test_a_repeated_event_does_not_undo_a_restore(fleet):
    orders = linker(fleet, grace="1h", source=EVENTS)
    receive(fleet, orders, user_deleted(1, at=1), topic="own")
    orders.run("restore", "user", 1)
    assert receive(fleet, orders, user_deleted(1, at=1), topic="own") == {"repeated": 1}
    assert receive(fleet, orders, user_deleted(1, at=2), topic="own") == {"deleted": 1}


def test_dead_letters_are_replayed_under_a_corrected_config(fleet):
    orders = linker(fleet, source=f"{{topic: {CDC}, format: debezium, entity: user, id: /uid}}")
    large = Message(deleted(1, secret="private" * 50_000), key={"id": 1})
    counts = receive(fleet, orders, large, b"\x00\x00\x00\x00\x07avro", deleted(2), inserted(2))
    assert counts == {"dead_letter": 3, "unmatched": 1}
    listing = orders.run("dead-letters", "list")
    assert listing.json["dead_letters"][0]["place"] == f"{CDC}/0@0"
    assert "private" not in listing.stdout
    orders.edit(", id: /uid", "")
    assert orders.run("dead-letters", "replay", "--all", code=3).json["replayed"] == 2
    orders.run("agent", "--once")
    assert orders.ids("orders") == orders.ids("orders", "gone = 0") == [20]


@on_sqlite
def test_a_corrected_condition_finds_what_was_ignored(fleet):
    orders = linker(fleet, source=EVENTS.replace("UserDeleted", "userDeleted"))
    assert "no such topic" in orders.alerts()
    assert "no such topic" in orders.run("check").stdout
    assert receive(fleet, orders, user_deleted(1), topic="own") == {"unmatched": 1}
    assert orders.alerts() == ""
    assert "do not meet `when`" in orders.run("check").stdout
    orders.edit("userDeleted", "UserDeleted")
    orders.run("agent", "--once")
    assert orders.ids("orders") == [20]


@on_sqlite
def test_a_trimmed_topic_stops_only_its_own_deletions(fleet):
    orders = linker(fleet)
    orders.run("hold", "add", "user", 1, "--reason", "a case")
    publish(fleet, CDC, deleted(1))
    orders.sexton.run("agent", "--once")
    publish(fleet, CDC, inserted(1), inserted(9))
    with closing(sqlite3.connect(fleet.file)) as stream, stream:
        stream.execute("DELETE FROM sexton_event WHERE topic = ? AND number < 2", [CDC])
    orders.run("hold", "release", "user", 1)
    fleet.send(event("EntityDeleted", 2))
    assert "has not been read to its end" in orders.run("purge", code=3).stdout
    assert orders.ids("orders") == [10, 11, 12]
    assert f"source {CDC}" in orders.alerts()
    assert "stream rewind" in orders.run("check", code=3).stdout
    orders.run("stream", "rewind")
    orders.run("agent", "--once")
    assert orders.alerts() == ""


@on_sqlite
@pytest.mark.parametrize("make", [owner, linker])
def test_the_hourly_limit_pauses_before_anything_is_marked(fleet, make):
    service = make(fleet, more="erase: {max_per_hour: 1}")
    table = "posts" if make is owner else "orders"
    if make is owner:
        service.db.execute("DELETE FROM users")
    before = service.ids(table, "gone = 0")
    publish(fleet, CDC, deleted(1), deleted(2))
    service.sexton.run("agent", "--once")
    publish(fleet, CDC, deleted(3))
    service.sexton.run("agent", "--once")
    assert service.run("status").json["paused"]
    assert (service.ids(table, "gone = 0"), len(deletions(service))) == (before, 2)
    service.run("resume")
    service.run("agent", "--once")
    assert service.ids(table) == []


@on_sqlite
def test_a_running_agent_notices_a_message(fleet):
    orders = linker(fleet)
    orders.start_agent(quietly=True)
    for user, left in [(1, [20]), (2, [])]:
        publish(fleet, CDC, deleted(user))
        wait_until(lambda left=left: orders.ids("orders") == left, "the orders have gone")


def test_a_tenant_is_part_of_the_entity_that_a_message_names(fleet):
    users = fleet.add(
        "users",
        "guards: false\nentities: {user: {table: users, tenant: tenant_id, grace: 0s}}\n"
        f"sources: [{DEBEZIUM}]",
        [
            "CREATE TABLE users (tenant_id VARCHAR(9), id INT, PRIMARY KEY (tenant_id, id))",
            "INSERT INTO users VALUES ('b', 7)",
        ],
    )
    orders = fleet.add(
        "orders",
        "entities: {user: {grace: 0s}}\n"
        "links: [{from: orders(user_id), entity: user, tenant: org}]\n"
        f"sources: [{EVENTS[:-1]}, tenant: /tenant}}]",
        [
            "CREATE TABLE orders (id INT PRIMARY KEY, org VARCHAR(9), user_id INT)",
            "INSERT INTO orders VALUES (1, 'a', 7), (2, 'b', 7), (3, 'a', 8), (4, 'b', 8)",
        ],
    )
    fleet.settle()
    changes = [deleted(7, tenant_id="a"), deleted(7, tenant_id="b"), deleted(7)]
    assert receive(fleet, users, *changes) == {"deleted": 1, "alive": 1, "dead_letter": 1}
    events = [user_deleted(8, tenant="b"), user_deleted(8)]
    assert receive(fleet, orders, *events, topic="own") == {"deleted": 1, "dead_letter": 1}
    fleet.settle()
    assert orders.ids("orders") == [2, 3]


@on_sqlite
def test_a_large_number_keeps_its_digits(fleet):
    big = 2**70 + 1
    mail = fleet.add(
        "mail",
        "entities: {user: {grace: 0s}}\nlinks: [{from: mail(user_id), entity: user}]\n"
        f"sources: [{EVENTS}]",
        [
            "CREATE TABLE mail (id INT PRIMARY KEY, user_id TEXT)",
            f"INSERT INTO mail VALUES (1, '{big}'), (2, '{big - 1}')",
        ],
    )
    mail.run("agent", "--once")
    counts = receive(fleet, mail, user_deleted(big), user_deleted(float(big)), topic="own")
    assert counts == {"deleted": 1, "dead_letter": 1}
    assert mail.ids("mail") == [2]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("{topic: t, format: json, entity: user, id: /id}", "every message would delete"),
        ("{topic: t, format: json, entity: user, when: {}}", "id"),
        ("{topic: t, format: json, entity: user, when: {}, id: /id}", "tenant is missing"),
        ("{topic: t, format: debezium, entity: user, id: id}", "not a JSON pointer"),
        ("{topic: t, format: debezium, entity: users}", "not under `entities:`"),
        ("{topic: t, format: avro, entity: user}", "must be debezium"),
        ("{topic: entity-deletions, format: debezium, entity: user}", "of the stream itself"),
    ],
)
def test_a_wrong_source_is_refused(sexton, source, complaint):
    sexton.configure(
        "sqlite:absent.db",
        "stream: {url: 'sqlite:stream.db'}\nlinks: [{from: t(u), entity: user, tenant: org}]\n"
        f"sources: [{source}]",
    )
    assert complaint in sexton.run("check").expect(2).stderr
