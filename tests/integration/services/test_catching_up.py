"""A service that is new, or has missed events, gets what is still true from the owners."""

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
