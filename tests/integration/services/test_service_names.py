"""A service's name belongs to one database."""

import contextlib
import json
import sqlite3

import jsonschema
import pytest

import servers
from backups import back_up, restore
from fleet import Fleet
from program import ROOT, finish
from servers.relay import Relay

SCHEMA = json.loads((ROOT / "docs/events.schema.json").read_text())
USERS = "entities: {user: {table: users, grace: 0s}}"
USER_ROWS = ["CREATE TABLE users (id INT PRIMARY KEY)", "INSERT INTO users VALUES (1), (2)"]

# Oracle's server has its own dump program, which the tests do not install.
dumps = pytest.mark.engines("sqlite", "postgres", "mariadb")


def expect_silent(fleet, service):
    before = fleet.events()
    assert "stream adopt" in service.run("agent", "--once", code=1).stderr
    assert fleet.events() == before
    status = service.run("status").json
    assert any("stream adopt" in each for each in status["alerts"])
    assert "name_conflict" in [each["name"] for each in status["signals"] if each["alert"]]


@dumps
def test_a_copy_erases_nothing_until_it_is_adopted_and_then_the_original_is_silent(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    staging = fleet.copy(users)
    assert "stream adopt" in staging.run("erase", "user", 1, "--purge").stderr
    expect_silent(fleet, staging)
    fleet.settle(users, orders)
    assert (len(orders.ids("orders")), users.ids("users")) == (4, [1, 2])
    assert not users.alerts()

    staging.run("stream", "adopt", "--reason", "moved")
    assert "moved" in staging.run("audit").stdout
    users.run("erase", "user", 2, "--purge")
    fleet.settle(staging, orders)
    assert (orders.ids("orders"), staging.ids("users"), staging.alerts()) == ([20], [2], "")
    expect_silent(fleet, users)
    assert users.ids("users") == [1, 2]
    for each in fleet.events():
        jsonschema.validate(each, SCHEMA)


@pytest.mark.engines("sqlite")
def test_a_copy_does_not_purge_on_the_answers_to_the_original(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1, "--purge")
    staging = fleet.copy(users)
    fleet.settle(users, orders)
    expect_silent(fleet, staging)
    staging.run("purge", code=1)
    assert (users.ids("users"), staging.ids("users")) == ([2], [1, 2])
    staging.run("stream", "adopt")
    fleet.settle(staging, orders)
    assert staging.ids("users") == [2]


@pytest.mark.engines("sqlite")
def test_a_copy_from_before_the_first_round_or_under_a_new_name_is_silent(fleet):
    users = fleet.users()
    orders = fleet.orders()
    fleet.settle(orders)
    staging = fleet.copy(users)
    expect_silent(fleet, staging)
    fleet.settle(users, orders)
    staging.edit("service: users", "service: staging")
    staging.run("install")
    expect_silent(fleet, staging)

    staging.run("stream", "adopt")
    staging.run("erase", "user", 1)
    fleet.settle(staging, users, orders)
    assert (staging.ids("users"), users.ids("users"), users.alerts()) == ([2], [1, 2], "")


@pytest.mark.engines("sqlite")
def test_retention_and_orphan_scans_in_a_copy_tell_nobody(fleet):
    config = """
entities: {order: {table: orders}}
links: [{from: orders(user_id), entity: user}]
retention: [{name: old, table: orders, time: placed, older_than: 1d}]"""
    rows = [
        "CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, placed DATE)",
        "INSERT INTO orders VALUES (10, 1, '2020-01-01'), (11, 9, NULL)",
    ]
    users, orders, shipping = fleet.users(), fleet.add("orders", config, rows), fleet.shipping()
    fleet.settle()
    staging = fleet.copy(orders)
    staging.run("retain")
    staging.sexton.run("orphans", "scan", "--yes", "--max-time", "1s")
    expect_silent(fleet, staging)
    fleet.settle(users, orders, shipping)
    assert (staging.ids("orders"), len(shipping.ids("parcels"))) == ([11], 4)
    assert "EntityExistenceAsked" not in {each["eventType"] for each in fleet.events()}


@dumps
def test_a_restore_at_the_same_address_and_a_reinstall_need_nothing(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    restore(back_up(users.db, fleet.folder / "backup"), users.db)
    users.run("erase", "user", 1)
    fleet.settle()
    users.run("uninstall")
    users.run("install")
    fleet.settle()
    users.run("erase", "user", 2)
    fleet.settle()
    assert (orders.ids("orders"), users.alerts(), orders.alerts()) == ([], "", "")


@pytest.mark.engines("postgres", "mysql")
def test_another_role_and_another_way_to_the_server_lead_to_the_same_database(fleet, server):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    other = server.superuser
    if server.family == "mysql":  # MySQL's root may only use the socket
        other = server.create_role()
        with server.admin() as admin:
            admin.execute(f"GRANT ALL ON *.* TO '{other.user}'@'%'")
    with Relay(server.port) as proxy:
        url = users.db.url_for(other)
        url = url.replace(f"{server.host}:{server.port}", f"localhost:{proxy.port}")
        assert url != users.db.url_for(other)
        assert not users.run("erase", "user", 1, "--db", url).json["warnings"]
        users.run("agent", "--once", "--db", url)
    fleet.settle()
    assert (orders.ids("orders"), users.alerts()) == ([20], "")


@pytest.mark.engines("postgres")
def test_a_physical_copy_is_silent_until_it_takes_over_the_address(build, tmp_path, engine):
    with contextlib.ExitStack() as stack:
        primary = stack.enter_context(servers.start(engine))
        fleet = stack.enter_context(Fleet(build / "sexton", tmp_path, primary))
        users = fleet.users()
        fleet.settle()
        standby = stack.enter_context(primary.start_replica())
        with standby.admin() as admin:
            assert admin.value("SELECT pg_promote()")
        elsewhere = standby.url(users.db.name, standby.owner)
        assert "stream adopt" in users.run("agent", "--once", "--db", elsewhere, code=1).stderr

        primary.stop()
        standby.stop()
        standby.port = primary.port
        standby.start()
        users.run("erase", "user", 1)
        users.run("agent", "--once")
        assert "EntityDeleted" in {each["eventType"] for each in fleet.events()}
        standby.stop()
        primary.start()
        users.db.reconnect()


@pytest.mark.engines("sqlite")
def test_of_databases_that_start_together_exactly_one_speaks(fleet):
    fleet.settle(fleet.orders())
    rivals = [fleet.add(f"rival{number}", USERS, USER_ROWS) for number in range(4)]
    for each in rivals:
        each.edit(f"service: {each.name}", "service: users")
        each.run("install")
    agents = [each.sexton.start("agent", "--once") for each in rivals]
    assert sorted(finish(each).code for each in agents) == [0, 1, 1, 1]
    spoken = [
        each["metadata"]["installation"]
        for each in fleet.events()
        if each["metadata"]["sourceService"] == "users"
        and each["eventType"] != "ServiceNameClaimed"
    ]
    assert len(set(spoken)) == 1


@pytest.mark.engines("sqlite")
def test_receivers_disregard_a_second_database_that_a_trimmed_topic_let_speak(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    fleet.trim()
    second = fleet.add("second", USERS, USER_ROWS)
    second.edit("service: second", "service: users")
    second.run("install")
    second.run("erase", "user", 1, "--purge")
    fleet.settle(users, orders)
    assert len(orders.ids("orders", "gone = 0")) == 3
    causes = {each["cause"] for each in orders.run("dead-letters", "list").json["dead_letters"]}
    assert len(causes) == 1
    assert 'does not have the name "users"' in causes.pop()
    expect_silent(fleet, second)


@pytest.mark.engines("sqlite")
def test_what_the_first_said_before_an_adoption_counts_and_what_it_says_later_does_not(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1)
    successor = fleet.copy(users)
    successor.run("stream", "adopt")
    events = fleet.events()
    [deleted] = [each for each in events if each["eventType"] == "EntityDeleted"]
    # The adoption overtakes the deletion, as it may on another partition.
    with contextlib.closing(sqlite3.connect(fleet.file)) as stream, stream:
        stream.execute(
            'UPDATE sexton_event SET payload = \'{"eventType": "Other"}\''
            " WHERE payload LIKE '%EntityDeleted%'"
        )
    late = {**deleted, "entityId": "2", "occurredAt": "2100-01-01T00:00:00.000Z"}
    unclaimed = {key: value for key, value in late.items() if key != "nameClaim"}
    fleet.send(deleted, {**late, "eventId": "late"}, {**unclaimed, "eventId": "unclaimed"})
    fleet.settle(orders)
    assert orders.ids("orders", "gone = 0") == [20]
    assert orders.run("status").json["dead_letters"] == 2
