"""An entity whose owner keeps its row, as the other services see it."""

import pytest

USERS = [
    "CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20))",
    "INSERT INTO users VALUES (1, 'Ann'), (2, NULL)",
]
SMS = [
    "CREATE TABLE sms (id INT PRIMARY KEY, user_id INT)",
    "INSERT INTO sms VALUES (1, 1), (2, 2)",
]


@pytest.mark.engines("sqlite", "postgres")
def test_it_is_purged_for_subscribers_and_for_their_orphan_scans(fleet):
    entity = "entities: {user: {table: users, grace: 0s, redact: {name: null}}}"
    users, orders = fleet.add("users", entity, USERS), fleet.orders()
    fleet.settle()

    users.run("erase", "user", 1)
    fleet.settle()
    assert (users.ids("users", "name IS NULL"), orders.ids("orders")) == ([1, 2], [20])

    users.run("erase", "user", 1)
    fleet.settle()
    receipt = users.run("receipt", "user", 1)
    assert (receipt.json["verified"], receipt.changes) == (True, {("users", "redacted"): 1})

    # User 2 only looks redacted.
    link = "links: [{from: sms(user_id), entity: user}]\norphans: {observe: 0s, max_share: 1}"
    newcomer = fleet.add("marketing", link, SMS)
    newcomer.run("orphans", "scan")
    fleet.settle()
    newcomer.run("orphans", "approve", "--all", "--max-time", "1s")
    fleet.settle()
    assert newcomer.ids("sms") == [2]
