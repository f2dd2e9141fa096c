"""A deletion's way through several services."""

import itertools
import json
import shutil

import jsonschema
import pytest

from program import ROOT, Program, finish
from servers import DatabaseError
from stepping import SteppedRun
from watching import log_of

SCHEMA = json.loads((ROOT / "docs/events.schema.json").read_text())
LONG_AGO = "'2020-01-01 00:00:00'"


def refuses(service, statement):
    with pytest.raises(DatabaseError, match="sexton:"):
        service.db.execute(statement)


def credit(fleet):
    config = "links: [{from: loans(user_id), entity: user, on_delete: restrict, when: repaid = 0}]"
    table = "CREATE TABLE loans (id INT PRIMARY KEY, user_id INT, repaid INT)"
    return fleet.add("credit", config, [table, "INSERT INTO loans VALUES (1, 1, 1)"])


def test_it_crosses_two_services_and_waits_for_one_that_is_down(fleet):
    users, orders, shipping = fleet.users(), fleet.orders(), fleet.shipping()
    fleet.settle()
    users.run("erase", "user", 1, "--reason", "closed", "--tenant", "t_1")
    fleet.settle(users, orders)
    assert users.standing("user", 1) == ("pending", ["orders"])
    assert orders.standing("user", 1) == ("pending", ["shipping"])
    assert orders.ids("orders", "gone = 1") == [10, 11, 12]
    assert users.ids("users") == [1, 2]
    refuses(orders, "INSERT INTO orders VALUES (13, 1, 0)")
    users.run("receipt", "user", 1, code=3)

    fleet.settle()
    assert (users.ids("users"), orders.ids("orders"), shipping.ids("parcels")) == (
        [2],
        [20],
        [3, 4],
    )
    refuses(shipping, "INSERT INTO parcels VALUES (5, '10')")
    services = users.run("receipt", "user", 1).json["services"]
    assert services["orders"]["tables"]["orders"]["deleted"] == 3
    assert services["shipping"]["tables"]["parcels"]["deleted"] == 2
    for each in fleet.services:
        each.run("audit", "--verify")
        assert not each.alerts()

    events = fleet.events()
    for each in events:
        jsonschema.validate(each, SCHEMA)
    first, *later = [each for each in events if each.get("entityType") == "user"]
    assert (first["tenantId"], first["metadata"]["deletedReason"]) == ("t_1", "closed")
    assert {each["deleteEventId"] for each in later} == {first["eventId"]}
    assert [kind for kind, _ in itertools.groupby(each["eventType"] for each in later)] == [
        "EntityPurgeProposed",
        "EntityDeleteConfirmed",
        "EntityHardDeleteRequested",
        "EntityPurged",
    ]
    cascaded = [each for each in events if each.get("entityType") == "order"]
    assert {each["rootEventId"] for each in cascaded} == {first["eventId"]}


def test_a_restore_travels_the_same_way(fleet):
    users, orders, shipping = fleet.users("grace: 7d"), fleet.orders(), fleet.shipping()
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    assert users.standing("user", 1) == ("pending", [])
    assert shipping.ids("parcels_live") == [3, 4]
    assert "restore it in users" in orders.run("restore", "user", 1, code=3).stderr
    assert "another service owns" in orders.run("erase", "user", 2, code=3).stderr
    users.run("restore", "user", 1)
    fleet.settle()
    assert orders.ids("orders", "gone = 1") == [12]
    assert shipping.ids("parcels_live") == [1, 2, 3, 4]
    shipping.db.execute("INSERT INTO parcels VALUES (5, '10')")


def test_what_appears_in_the_grace_period_blocks_the_purge_until_it_goes(fleet):
    users, orders, lender = fleet.users("grace: 7d"), fleet.orders(), credit(fleet)
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    lender.db.execute("UPDATE loans SET repaid = 0")
    orders.run("hold", "add", "order", 10, "--reason", "dispute")
    assert not users.run("erase", "user", 1, "--purge").json["complete"]
    fleet.settle()
    assert users.standing("user", 1) == ("blocked", ["credit", "orders"])
    assert "loans" in users.run("purge", code=3).stderr
    lender.db.execute("UPDATE loans SET repaid = 1")
    fleet.settle()
    assert "dispute" in users.run("status", "user", 1).json["waiting"]["for"]
    assert len(orders.ids("orders")) == 4
    orders.run("hold", "release", "order", 10)
    fleet.settle()
    assert (users.ids("users"), orders.ids("orders")) == ([2], [20])


@pytest.mark.parametrize("batch", ["{}", "{max_tree: 2}"])
def test_retention_announces_roots_and_dependents_and_cannot_be_refused(fleet, batch):
    statements = [
        "CREATE TABLE users (id INT PRIMARY KEY, left_at DATE)",
        "CREATE TABLE orders (id INT PRIMARY KEY, user_id INT)",
        "INSERT INTO users VALUES (1, '2020-01-01'), (2, NULL), (3, '2020-01-01')",
        "INSERT INTO orders VALUES (10, 1), (11, 1), (20, 2)",
    ]
    config = f"""
entities: {{user: {{table: users}}, order: {{table: orders}}}}
links: [{{from: orders(user_id), to: users}}]
retention: [{{name: left, table: users, time: left_at, older_than: 1d}}]
batch: {batch}"""
    shop, shipping, lender = fleet.add("shop", config, statements), fleet.shipping(), credit(fleet)
    lender.db.execute("UPDATE loans SET repaid = 0")
    fleet.settle()
    shop.run("erase", "user", 3)
    assert shop.run("retain").changes == {("users", "deleted"): 1, ("orders", "deleted"): 2}
    shop.run("restore", "user", 1, code=3)
    fleet.settle()
    assert shipping.ids("parcels") == [3, 4]
    assert shop.standing("user", 1) == ("purged", [])
    assert shop.standing("user", 3)[0] == "pending"
    deleted = [each for each in fleet.events() if each["eventType"] == "EntityDeleted"]
    assert sorted((each["entityId"], "irrevocable" in each) for each in deleted) == [
        ("1", True),
        ("10", True),
        ("11", True),
        ("3", False),
    ]


@pytest.mark.engines("sqlite")
def test_retention_of_an_entity_needs_an_install_and_then_no_config(fleet):
    table = [
        "CREATE TABLE users (id INT PRIMARY KEY, left_at DATE)",
        "INSERT INTO users VALUES (1, '2020-01-01')",
    ]
    config = (
        "entities: {user: {table: users}}\nretention:"
        " [{name: a, table: users, time: left_at, older_than: 1d}]"
    )
    users, orders = fleet.add("users", config, table), fleet.orders()
    users.run("uninstall")
    assert "sexton install" in users.run("retain", code=2).stderr
    users.run("install")
    users.run(
        "retain",
        "--db",
        users.db.url,
        "--table",
        "users",
        "--time",
        "left_at",
        "--older-than",
        "1d",
    )
    fleet.settle()
    assert orders.ids("orders") == [20]


@pytest.mark.engines("sqlite", "postgres")
def test_a_captured_delete_is_not_refused(fleet):
    users, orders, lender = fleet.users("grace: 0s, capture: true"), fleet.orders(), credit(fleet)
    lender.db.execute("UPDATE loans SET repaid = 0")
    fleet.settle()
    users.db.execute("DELETE FROM users WHERE id = 1")
    fleet.settle()
    assert (users.standing("user", 1), orders.ids("orders")) == (("purged", []), [20])


@pytest.mark.engines("sqlite", "postgres")
def test_a_cycle_between_services_ends(fleet):
    config = (
        "entities: {user: {table: users, grace: 0s}}\nlinks: [{from: users(gift), entity: order}]"
    )
    rows = "INSERT INTO users VALUES (1, 20), (2, 10), (3, NULL)"
    users = fleet.add("users", config, ["CREATE TABLE users (id INT PRIMARY KEY, gift INT)", rows])
    orders = fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    assert (users.ids("users"), orders.ids("orders")) == ([3], [])
    users.run("receipt", "user", 1)


@pytest.mark.engines("sqlite")
def test_a_new_service_catches_up_with_no_change_upstream(fleet):
    users = fleet.users()
    assert users.run("erase", "user", 1, "--purge").json["complete"]
    orders, shipping = fleet.orders(), fleet.shipping()
    fleet.settle()
    assert (orders.ids("orders"), shipping.ids("parcels")) == ([20], [3, 4])
    assert users.run("status").json["services"]["orders"]["entity_types"] == ["user"]


def test_a_silent_service_is_named_and_can_be_retired(fleet):
    users, _ = fleet.users("grace: 0s, require: [credit]"), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1)
    lender = credit(fleet)
    fleet.settle(users, lender)
    users.db.execute(f"UPDATE sexton_batch SET changed_at = {LONG_AGO}, purge_at = {LONG_AGO}")
    assert "service orders has been silent since 2020" in users.alerts()
    assert "require" in users.run("stream", "retire", "credit", code=3).stderr
    assert "orders" in users.run("stream", "retire", "order", code=3).stderr
    users.run("uninstall", code=3)
    users.run("stream", "retire", "orders", "--reason", "switched off")
    fleet.settle(users, lender)
    users.run("receipt", "user", 1, code=3)
    assert "switched off" in users.run("audit").stdout


@pytest.mark.engines("sqlite", "postgres")
def test_wait_shows_each_service_until_all_have_purged(fleet):
    users, orders, shipping = fleet.users("grace: 7d"), fleet.orders(), fleet.shipping()
    fleet.settle()
    shipping.start_agent()
    waiting = users.sexton.start("erase", "user", 1, "--wait", "--yes", "--json")
    log = log_of(waiting)
    log.expect("orders: waiting")
    orders.start_agent()
    log.expect("orders: marked")
    assert finish(waiting).expect(0).json["complete"]
    assert shipping.ids("parcels_live") == [3, 4]
    done = users.run("erase", "user", 1, "--purge", "--wait").json
    assert (done["complete"], done["services"]) == (True, {"orders": "purged"})
    assert shipping.ids("parcels") == [3, 4]


@pytest.mark.engines("sqlite")
def test_wait_ends_at_a_refusal_or_at_its_time(fleet):
    users, lender = fleet.users(), credit(fleet)
    lender.db.execute("UPDATE loans SET repaid = 0")
    fleet.settle()
    assert users.run("erase", "user", 2, "--wait", "--max-time", "1s").json["ending"] == "max_time"
    lender.start_agent()
    assert "credit refuses" in users.run("erase", "user", 1, "--purge", "--wait", code=3).stderr


@pytest.mark.engines("sqlite")
def test_restored_backups_erase_again_what_was_erased_since(fleet):
    users, orders, shipping = fleet.users("grace: 7d"), fleet.orders(), fleet.shipping()
    fleet.settle()
    users.run("erase", "user", 2)
    fleet.settle()
    files = [fleet.server.path(each.db.name) for each in fleet.services]
    for file in files:
        shutil.copy(file, fleet.folder)
    users.run("restore", "user", 2)
    users.run("erase", "user", 1, "--purge")
    fleet.settle()
    for each, file in zip(fleet.services, files, strict=True):
        shutil.copy(fleet.folder / file.name, file)
        each.db.reconnect()
    assert users.ids("users") == [1, 2]
    fleet.settle()
    assert (users.ids("users"), shipping.ids("parcels_live")) == ([2], [3, 4])
    assert orders.db.query("SELECT id, gone FROM orders") == [(20, 0)]
    users.run("receipt", "user", 1)


def test_its_own_tables_are_kept_small(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    events = fleet.events()
    for each in (users, orders):
        each.db.execute(f"UPDATE sexton_batch SET expire_at = {LONG_AGO}")
        each.db.execute(f"UPDATE sexton_answer SET changed_at = {LONG_AGO}")
        each.run("purge")
        for table in ("outbox", "tombstone", "claim", "answer"):
            assert each.db.value(f"SELECT count(*) FROM sexton_{table}") == 0, table
    orders.db.execute("INSERT INTO orders VALUES (13, 1, 0)")
    fleet.send(*events)
    fleet.settle()
    assert orders.ids("orders", "gone = 0") == [13, 20]


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize("hurried", [False, True])
def test_a_deletion_that_is_older_than_the_stream_is_announced(fleet, hurried):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    users.edit("stream:", "#stream:")
    users.run("install")
    users.run("erase", "user", 1)
    users.edit("#stream:", "stream:")
    users.run("install")
    if hurried:
        assert not users.run("erase", "user", 1, "--purge").json["complete"]
    fleet.settle()
    assert (users.ids("users"), orders.ids("orders")) == ([2], [20])


@pytest.mark.engines("sqlite", "mariadb")
def test_a_service_that_starts_to_refer_to_an_entity_catches_up(fleet):
    users, orders = fleet.users(), fleet.orders()
    orders.edit("links:", "#links:")
    orders.run("install")
    users.run("erase", "user", 1)
    fleet.settle()
    assert (users.ids("users"), len(orders.ids("orders"))) == ([2], 4)
    orders.edit("#links:", "links:")
    orders.run("install")
    fleet.settle()
    assert orders.ids("orders") == [20]


@pytest.mark.engines("sqlite")
def test_install_refuses_a_new_name_in_the_middle_and_warns_of_reused_ids(fleet):
    users = fleet.add(
        "users", "entities: {user: {table: users}}", ["CREATE TABLE users (id INTEGER PRIMARY KEY)"]
    )
    assert "other services would take a new row" in users.run("install").stderr
    users.run("erase", "user", 1, "--missing-ok")
    users.edit("service: users", "service: accounts")
    assert "have not finished with user 1" in users.run("install", code=3).stderr


@pytest.mark.engines("sqlite", "postgres")
def test_a_restore_that_a_subscriber_cannot_do_is_an_alert_there(fleet):
    users, orders = fleet.users("grace: 7d"), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1)
    fleet.settle()
    orders.db.execute("CREATE UNIQUE INDEX one_open ON orders (user_id) WHERE gone = 0")
    users.run("restore", "user", 1)
    fleet.settle()
    assert "restores that the database refuses: 1" in orders.alerts()
    orders.db.execute("DROP INDEX one_open")
    fleet.settle()
    assert (orders.ids("orders", "gone = 1"), orders.alerts()) == ([12], "")


def test_status_names_the_others_at_each_step_of_the_owners_purge(fleet, build):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1, "--purge")
    fleet.settle(orders)
    seen = set()
    with Program(build / "tests/faulty-sexton", users.sexton.folder) as faulty:
        run = SteppedRun(faulty, "--once", command="agent")
        while run.reach(lambda step: step.kind == "committed" and step.writing):
            state, waiting_for = users.standing("user", 1)
            seen.add((state, *waiting_for))
            run.advance()
    assert {each for each in seen if each[0] != "pending"} == {
        ("confirmed", "orders"),
        ("purged", "orders"),
    }
