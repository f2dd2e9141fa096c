"""A service that is new, or has missed events, gets what is still true from the owners."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from fleet import event

pytestmark = pytest.mark.engines("sqlite")

EXPIRE = "UPDATE sexton_batch SET expire_at = '2020-01-01 00:00:00'"


def trim(fleet):
    """Leaves only the last event."""
    with closing(sqlite3.connect(fleet.file)) as stream, stream:
        stream.execute(
            "DELETE FROM sexton_event WHERE number < (SELECT max(number) FROM sexton_event)"
        )


@pytest.mark.engines("sqlite", "postgres", "mariadb")
def test_a_new_service_on_a_trimmed_topic_gets_erasures_that_have_expired(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    for each in (users, orders):
        each.db.execute(EXPIRE)
    fleet.settle()
    trim(fleet)
    shipping = fleet.shipping()
    points = fleet.add(
        "points",
        "links: [{from: points(id), entity: user}]",
        ["CREATE TABLE points (id INT PRIMARY KEY)", "INSERT INTO points VALUES (1), (2)"],
    )
    fleet.settle(points)
    fleet.settle(users)
    assert "service points" in str(users.run("receipt", "user", 1).json["not_checked"])
    fleet.settle()
    assert (shipping.ids("parcels"), points.ids("points")) == ([3, 4], [2])
    assert "points" in users.run("receipt", "user", 1).json["services"]


def test_a_restore_that_the_topic_has_dropped_is_sent_again(fleet):
    users, orders, shipping = fleet.users("grace: 7d"), fleet.orders(), fleet.shipping()
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    users.run("restore", "user", 1)
    fleet.settle(users)
    fleet.send(event("SomethingElse", 0))
    trim(fleet)
    for each in fleet.services:
        each.run("stream", "rewind")
    fleet.settle()
    assert orders.ids("orders", "gone = 0") == [10, 11, 20]
    shipping.db.execute("INSERT INTO parcels VALUES (5, '10')")


@pytest.mark.parametrize("key", ["INTEGER", "INT"])
def test_a_new_subscriber_keeps_the_rows_of_a_newcomer_with_a_reused_id(fleet, key):
    """SQLite hands out a rowid again at once. Any other ID is free after the TTL."""
    table = [f"CREATE TABLE users (id {key} PRIMARY KEY)", "INSERT INTO users VALUES (1), (2)"]
    users = fleet.add("users", "entities: {user: {table: users, grace: 0s}}", table)
    users.run("erase", "user", 1, 2, "--purge")
    if key == "INT":
        users.db.execute(EXPIRE)
    fleet.settle()
    users.db.execute(f"INSERT INTO users VALUES ({'NULL' if key == 'INTEGER' else 1})")
    orders = fleet.orders()
    fleet.settle(orders)
    assert orders.ids("orders", "gone = 0") == [10, 11, 20]
    fleet.settle()
    assert orders.ids("orders", "gone = 0") == [10, 11]
    orders.db.execute("INSERT INTO orders VALUES (13, 1, 0)")


@pytest.mark.parametrize("was_down", [False, True])
def test_a_subscriber_takes_the_rows_of_a_newcomer_with_a_reused_id(fleet, was_down):
    table = ["CREATE TABLE users (id INTEGER PRIMARY KEY)", "INSERT INTO users VALUES (1)"]
    config = "entities: {user: {table: users, grace: 0s, capture: true}}"
    users, orders = fleet.add("users", config, table), fleet.orders()
    fleet.settle()
    awake = [users] if was_down else [users, orders]
    users.db.execute("DELETE FROM users")
    fleet.settle(*awake)
    users.db.execute("INSERT INTO users VALUES (NULL)")
    fleet.settle(*awake)
    orders.db.execute("INSERT INTO orders VALUES (13, 1, 0)")
    fleet.settle()
    assert orders.ids("orders", "gone = 0") == ([10, 11, 13, 20] if was_down else [13, 20])
    assert users.db.query("SELECT phase FROM sexton_batch") == [(3,)]


def rowid_users(fleet):
    table = ["CREATE TABLE users (id INTEGER PRIMARY KEY)", "INSERT INTO users VALUES (1)"]
    return fleet.add("users", "entities: {user: {table: users, grace: 0s}}", table)


@pytest.mark.parametrize("again_in", [0, 1])
def test_a_reused_id_is_let_in_though_its_entity_was_erased_twice(fleet, again_in):
    users, orders = rowid_users(fleet), fleet.orders()
    fleet.settle()
    for each in (users, fleet.services[again_in]):
        each.run("erase", "user", 1, "--purge")
        fleet.settle()
    users.db.execute("INSERT INTO users VALUES (NULL)")
    fleet.settle()
    orders.db.execute("INSERT INTO orders VALUES (13, 1, 0)")


def test_a_late_subscriber_gets_the_tenant_and_the_receipt_waits_for_it(fleet):
    users, _ = fleet.users(), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1, "--tenant", "A")
    fleet.settle()
    statements = [
        "CREATE TABLE parcels (id INT PRIMARY KEY, org TEXT, order_id INT)",
        "INSERT INTO parcels VALUES (1, 'A', 10), (2, 'B', 10)",
    ]
    config = "links: [{from: parcels(order_id), entity: order, tenant: org}]"
    orders, shipping = fleet.services[1], fleet.add("shipping", config, statements)
    fleet.settle(shipping)
    fleet.settle(orders)
    assert "service shipping" in str(orders.run("receipt", "user", 1).json["not_checked"])
    fleet.settle()
    assert shipping.ids("parcels") == [2]
    assert orders.run("receipt", "user", 1).json["verified"]


def test_a_hold_takes_its_tenant_label_to_a_subscriber_that_needs_it(fleet):
    users = fleet.users()
    table = "CREATE TABLE notes (id INT PRIMARY KEY, org TEXT, user_id INT)"
    notes = fleet.add(
        "notes", "links: [{from: notes(user_id), entity: user, tenant: org}]", [table]
    )
    fleet.settle()
    users.run("hold", "add", "user", 1, "--tenant", "A", "--reason", "case 7")
    fleet.settle()
    assert "case 7" in notes.run("hold", "list").stdout
    assert not notes.alerts()
    users.run("hold", "release", "user", 1)
    fleet.settle()
    assert "case 7" not in notes.run("hold", "list").stdout


def test_a_request_in_a_backup_is_the_deletion_that_was_restored_since(fleet):
    users, orders = fleet.users("grace: 7d"), fleet.orders()
    fleet.settle()
    users.db.execute("INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', '1')")
    file = fleet.server.path(users.db.name)
    backup = shutil.copy(file, fleet.folder)
    fleet.settle()
    users.run("restore", "user", 1)
    fleet.settle()
    shutil.copy(backup, file)
    users.db.reconnect()
    fleet.settle()
    assert users.standing("user", 1) == ("restored", [])
    assert orders.ids("orders", "gone = 0") == [10, 11, 20]


def test_deletions_go_on_after_a_reset_of_the_owner(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    users.run("reset", "--force", fleet.server.path(users.db.name).name)
    users.run("erase", "user", 1)
    fleet.settle()
    assert orders.ids("orders") == [20]
