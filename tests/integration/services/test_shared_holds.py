"""A legal hold's way through several services."""

import json
import random

import jsonschema
import pytest

from backups import back_up, restore
from fleet import event
from program import ROOT, Program
from stepping import SteppedRun

SCHEMA = json.loads((ROOT / "docs/events.schema.json").read_text())
OLD = "'2020-01-01'"
on_sqlite = pytest.mark.engines("sqlite")


def add_orders(fleet, more=""):
    config = f"""
entities: {{order: {{table: orders, grace: 0s}}}}
links: [{{from: orders(user_id), entity: user}}]
retention:
  - {{name: old, table: orders, time: placed, older_than: 1d}}
  - {{name: logs, table: logs, time: written, older_than: 1d}}
{more}"""
    rows = [
        "CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, placed DATE)",
        f"INSERT INTO orders VALUES (10, 1, {OLD}), (11, 1, {OLD}), (20, 2, {OLD})",
        "CREATE TABLE logs (id INT PRIMARY KEY, written DATE)",
        f"INSERT INTO logs VALUES (1, {OLD})",
    ]
    return fleet.add("orders", config, rows)


def add_shipping(fleet):
    config = """
links: [{from: parcels(order_id), entity: order}]
retention: [{name: old, table: parcels, time: sent, older_than: 1d}]"""
    rows = [
        "CREATE TABLE parcels (id INT PRIMARY KEY, order_id INT, sent DATE)",
        f"INSERT INTO parcels VALUES (1, 10, {OLD}), (2, 12, {OLD}), (3, 20, {OLD})",
    ]
    return fleet.add("shipping", config, rows)


def holds(service):
    found = service.run("hold", "list").json["holds"]
    return sorted((each["entity_type"], each["entity_id"], each["origin"] or "") for each in found)


def reach(service):
    [hold] = service.run("hold", "list").json["holds"]
    return hold["confirmed_by"], hold["waiting_for"]


def test_a_hold_reaches_a_third_service_and_so_does_its_release(fleet):
    users, orders, shipping = fleet.users(), add_orders(fleet), add_shipping(fleet)
    fleet.settle()
    placed = users.run("hold", "add", "user", 1, "--reason", "lawsuit").json["hold"]
    assert (placed["confirmed_by"], placed["waiting_for"]) == ([], ["orders"])
    fleet.settle(orders, users)
    assert reach(users) == (["orders"], ["shipping"])
    orders.db.execute(f"INSERT INTO orders VALUES (12, 1, {OLD})")
    fleet.settle()
    assert reach(users) == (["orders", "shipping"], [])
    assert "user 1" in shipping.sexton.run("hold", "list").stdout

    assert "lawsuit" in orders.run("erase", "order", 10, code=3).stderr
    assert "release it in users" in orders.run("hold", "release", "user", 1, code=3).stderr
    for each in (shipping, orders):
        each.run("retain")
    assert (orders.ids("orders"), shipping.ids("parcels")) == ([10, 11, 12], [1, 2])

    users.run("hold", "release", "user", 1)
    fleet.settle()
    assert [holds(each) for each in fleet.services] == [[], [], []]
    shipping.run("retain")
    assert shipping.ids("parcels") == []
    for each in fleet.events():
        jsonschema.validate(each, SCHEMA)
    shipping.run("audit", "--verify")


@on_sqlite
def test_a_subscribers_own_hold_and_the_owners_stand_side_by_side(fleet):
    users, orders, shipping = fleet.users(), add_orders(fleet), add_shipping(fleet)
    fleet.settle()
    for first, second in ((users, orders), (orders, users)):
        for each in (first, second):
            each.run("hold", "add", "user", 1)
            fleet.settle()
        assert holds(orders) == [("user", "1", ""), ("user", "1", "users")]
        first.run("hold", "release", "user", 1)
        fleet.settle()
        assert (len(holds(orders)), len(holds(shipping))) == (1, 2)
        assert holds(users) == ([] if first is users else [("user", "1", "")])
        orders.run("retain")
        assert orders.ids("orders") == [10, 11]
        second.run("hold", "release", "user", 1)
        fleet.settle()
        assert (holds(orders), holds(shipping)) == ([], [])


def test_retention_reads_a_hold_that_the_agent_has_not_with_or_without_a_config(fleet, build):
    users, orders = fleet.users(), add_orders(fleet)
    fleet.settle()
    users.run("hold", "add", "user", 1)
    assert "yet to read" in orders.run("retain", "--dry-run").stderr
    assert holds(orders) == []
    (fleet.folder / "cron").mkdir()
    with Program(build / "sexton", fleet.folder / "cron") as cron:
        policy = ["--table", "orders", "--time", "placed", "--older-than", "1d"]
        cron.run("retain", "--db", orders.db.url, *policy, "--yes").expect(0)
    assert orders.ids("orders") == [10, 11]
    fleet.settle()
    assert reach(users) == (["orders"], [])


@pytest.mark.engines("sqlite", "postgres")
def test_a_hold_that_is_published_during_a_run_stops_its_later_batches(fleet, build):
    users, orders = fleet.users(), add_orders(fleet)
    fleet.settle()
    with Program(build / "tests/faulty-sexton", orders.sexton.folder) as faulty:
        run = SteppedRun(faulty, "old", "--batch-size", "1")
        while len(orders.ids("orders")) == 3:
            run.advance()
            assert run.reach(lambda step: step.kind == "committed" and step.writing)
        users.run("hold", "add", "user", 2)
        while run.reach(lambda step: step.kind == "committed"):
            run.advance()
    assert orders.ids("orders") == [20]


@on_sqlite
def test_without_the_stream_only_the_policies_that_a_hold_could_touch_stop(fleet):
    users, orders = fleet.users(), add_orders(fleet)
    fleet.settle()
    for each in (users, orders):
        each.edit(str(fleet.file), str(fleet.folder / "away" / "stream.db"))
    assert "agent will send" in users.run("hold", "add", "user", 1).stderr
    assert "cannot tell which holds" in orders.run("retain", "old", code=1).stderr
    orders.run("retain", "logs")
    assert (len(orders.ids("orders")), orders.ids("logs")) == (3, [])


@pytest.mark.engines("postgres")
def test_a_role_that_only_reads_sextons_tables_stops_at_an_unread_hold(fleet, server):
    users, shipping, orders = fleet.users(), add_shipping(fleet), add_orders(fleet)
    fleet.settle()
    cron = server.create_role()
    shipping.db.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {cron.user}")
    shipping.db.execute(f"GRANT DELETE, UPDATE ON parcels TO {cron.user}")
    users.run("hold", "add", "user", 1)
    fleet.settle(orders)
    url = shipping.db.url_for(cron)
    assert "yet to read" in shipping.run("retain", "--db", url, code=2).stderr
    fleet.settle()
    shipping.run("retain", "--db", url)
    assert shipping.ids("parcels") == [1]


@on_sqlite
def test_orphan_clean_up_leaves_the_rows_of_a_held_user(fleet):
    fleet.users().db.execute("DELETE FROM users")
    fleet.settle()
    orders = add_orders(fleet, "orphans: {max_share: 1, observe: 0s}")
    fleet.settle()
    [task] = orders.run("orphans", "list").json["tasks"]
    fleet.send(event("EntityHeld", 1, source="legal", holdId="case-1"))
    orders.sexton.run("orphans", "approve", task["id"], "--force", "--yes")
    fleet.settle()
    assert orders.ids("orders") == [10, 11]


@on_sqlite
def test_a_late_subscriber_on_a_trimmed_topic_waits_for_the_standing_holds(fleet):
    users = fleet.users()
    users.run("hold", "add", "user", 1)
    fleet.trim()
    orders = add_orders(fleet)
    orders.run("retain", "old", code=1)
    fleet.settle(orders)
    assert "yet to resend" in orders.run("retain", "old", code=1).stderr
    fleet.settle()
    orders.run("retain")
    assert orders.ids("orders") == [10, 11]

    shipping = add_shipping(fleet)
    fleet.settle()
    shipping.run("retain")
    assert shipping.ids("parcels") == [1]


@pytest.mark.engines("sqlite", "postgres", "mariadb")
def test_restored_backups_regain_holds_and_releases(fleet):
    users, orders = fleet.users(), add_orders(fleet)
    users.run("hold", "add", "user", 2)
    fleet.settle()
    backups = [back_up(each.db, fleet.folder / f"{each.name}.backup") for each in fleet.services]
    users.run("hold", "release", "user", 2)
    users.run("hold", "add", "user", 1, "--reason", "lawsuit")
    orders.run("hold", "add", "order", 20)
    fleet.settle()
    for each, backup in zip(fleet.services, backups, strict=True):
        restore(backup, each.db)
    fleet.settle()
    assert (holds(users), reach(users)) == ([("user", "1", "")], (["orders"], []))
    assert holds(orders) == [("order", "20", ""), ("user", "1", "users")]
    assert "lawsuit" in users.run("erase", "user", 1, code=3).stderr


@on_sqlite
def test_holds_from_before_the_stream_are_published_and_those_behind_the_position_are_read(fleet):
    users, orders = fleet.users(), add_orders(fleet)
    users.edit("stream:", "#stream:")
    users.run("install")
    users.run("hold", "add", "user", 1)
    users.edit("#stream:", "stream:")
    users.run("install")
    fleet.settle()
    assert holds(orders) == [("user", "1", "users")]
    # An earlier version has read past the hold, and stored nothing of it.
    for table in ("hold", "shared_hold", "hold_request"):
        orders.db.execute(f"DELETE FROM sexton_{table}")
    fleet.settle(orders)
    assert holds(orders) == [("user", "1", "users")]


@on_sqlite
@pytest.mark.parametrize("seed", range(3))
def test_events_of_an_outside_owner_count_in_any_order_and_any_number_of_times(fleet, seed):
    orders = add_orders(fleet)
    fleet.settle()
    events = [
        event("EntityHeld", 1, holdId="a"),
        event("EntityHoldReleased", 1, holdId="a"),
        event("EntityHeld", 1, holdId="b"),
        event("EntityHoldReleased", 1, source="other", holdId="b"),
        event("EntityHeld", 2, holdId="c"),
        event("EntityHoldReleased", 2, holdId="c"),
        event("EntityHeld", 2),
    ] * 2
    random.Random(seed).shuffle(events)
    for first in range(0, len(events), 3):
        fleet.send(*events[first : first + 3])
        orders.run("agent", "--once")
    orders.run("retain")
    assert orders.ids("orders") == [10, 11]
    [letter] = orders.run("dead-letters", "list").json["dead_letters"]
    assert letter["cause"] == "holdId is missing"


@on_sqlite
def test_a_release_ends_a_hold_that_has_gone_round_a_cycle(fleet):
    config = "entities: {user: {table: users}}\nlinks: [{from: users(gift), entity: order}]"
    rows = "INSERT INTO users VALUES (1, 20), (2, 10), (3, NULL)"
    users = fleet.add("users", config, ["CREATE TABLE users (id INT PRIMARY KEY, gift INT)", rows])
    orders = add_orders(fleet)
    users.run("hold", "add", "user", 1)
    fleet.settle()
    assert holds(orders) == [("user", "1", "users"), ("user", "2", "users")]
    users.run("hold", "release", "user", 1)
    fleet.settle()
    assert (holds(users), holds(orders)) == ([], [])


@on_sqlite
def test_the_hold_of_a_retired_owner_can_be_released_by_hand(fleet):
    users, orders = fleet.users(), add_orders(fleet)
    users.run("hold", "add", "user", 1)
    fleet.settle()
    orders.run("stream", "retire", "users")
    assert len(holds(orders)) == 1
    orders.run("hold", "release", "user", 1)
    orders.run("retain")
    assert orders.ids("orders") == []


def test_a_hold_keeps_to_its_tenant(fleet):
    rows = [
        "CREATE TABLE users (tenant_id VARCHAR(9), id INT, PRIMARY KEY (tenant_id, id))",
        "INSERT INTO users VALUES ('A', 7), ('B', 7)",
    ]
    users = fleet.add("users", "entities: {user: {table: users, tenant: tenant_id}}", rows)
    config = """
links: [{from: orders(user_id), entity: user, tenant: org}]
retention: [{name: old, table: orders, time: placed, older_than: 1d}]"""
    rows = [
        "CREATE TABLE orders (id INT PRIMARY KEY, org VARCHAR(9), user_id INT, placed DATE)",
        f"INSERT INTO orders VALUES (1, 'A', 7, {OLD}), (2, 'B', 7, {OLD})",
    ]
    orders = fleet.add("orders", config, rows)
    users.run("hold", "add", "user", 7, "--tenant", "A")
    fleet.settle()
    orders.run("retain")
    assert (orders.ids("orders"), reach(users)) == ([1], (["orders"], []))
    held = [each for each in fleet.events() if each["eventType"] == "EntityHeld"]
    assert {(each["tenantId"], each["entityId"]) for each in held} == {("A", "7")}
