"""An owner shows why a subscriber is late, and its relay works beside its other tasks."""

import json

import jsonschema
import pytest

from blog import hook
from fleet import event
from program import ROOT, finish
from servers import wait_until
from servers.receiver import Receiver
from watching import log_of

SCHEMA = json.loads((ROOT / "docs/events.schema.json").read_text())
sqlite_only = pytest.mark.engines("sqlite")


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


def wait_of(service, entity_id=1):
    """What `status` says that the deletion waits for."""
    return (service.run("status", "user", entity_id).json["waiting"] or {}).get("for")


def test_the_owner_shows_a_subscribers_failing_target_at_each_step(fleet, receiver):
    users = fleet.users()
    orders = fleet.orders(f"targets: [{hook(receiver, 'crm', 'entity: user')}]")
    fleet.settle()
    receiver.answer = lambda _: 503
    users.run("erase", "user", 1, 2)
    fleet.settle()
    down = 'an answer from orders (target "crm": it answers HTTP 503)'
    assert [wait_of(users, 1), wait_of(users, 2)] == [down, down]
    assert [each["cause"] for each in users.run("purge").json["waiting"]] == [down, down]
    assert users.ids("users") == [1, 2]

    def refuse_one_purge(call):
        step = call.event["eventType"], call.event["entityId"]
        return 400 if step == ("EntityPurged", "1") else 200

    receiver.answer = refuse_one_purge
    fleet.settle()
    assert wait_of(users, 1) == 'the purge in orders (target "crm": it answers HTTP 400)'
    assert wait_of(users, 2) is None

    receiver.answer = lambda _: 200
    fleet.settle()
    users.run("receipt", "user", 1)
    assert users.db.query("SELECT cause FROM sexton_delay") == [(None,), (None,)]
    assert orders.db.query("SELECT cause FROM sexton_delay") == []
    for each in fleet.events():
        jsonschema.validate(each, SCHEMA)


@sqlite_only
def test_a_cause_is_passed_on_through_a_service_in_between(fleet, receiver):
    users, _, shipping = fleet.users(), fleet.orders(), fleet.shipping()
    shipping.edit("links:", f"targets: [{hook(receiver, 'labels', 'table: parcels')}]\nlinks:")
    shipping.run("install")
    fleet.settle()
    receiver.answer = lambda _: 503
    users.run("erase", "user", 1)
    fleet.settle()
    assert wait_of(users) == (
        'an answer from orders (it waits for shipping (target "labels": it answers HTTP 503))'
    )


@sqlite_only
def test_erase_wait_shows_a_stalled_purge(fleet):
    users, orders = fleet.users(), fleet.orders()
    orders.db.execute(
        "CREATE TRIGGER keep BEFORE DELETE ON orders BEGIN SELECT RAISE(ABORT, 'books closed'); END"
    )
    fleet.settle()
    orders.start_agent(quietly=True)
    erase = users.sexton.start("erase", "user", 1, "--purge", "--wait", "--yes", "--json")
    log_of(erase).expect("orders is held up: its purge .*books closed")
    assert "books closed" in wait_of(users)
    orders.db.execute("DROP TRIGGER keep")
    assert finish(erase).expect(0).json["services"] == {"orders": "purged"}


@sqlite_only
def test_a_report_is_no_answer_and_the_latest_one_counts(fleet):
    users = fleet.users("grace: 0s, require: [crm]")
    fleet.settle()
    users.run("erase", "user", 1)
    deletion = users.db.value("SELECT delete_event_id FROM sexton_tombstone")

    def report(sequence, **reason):
        return event(
            "EntityDeleteDelayed", "1", "crm", deleteEventId=deletion, sequence=sequence, **reason
        )

    fleet.send(report(2, reason="the export is running"), report(1, reason="starting"))
    fleet.settle()
    assert wait_of(users) == "an answer from crm (the export is running)"
    fleet.send(report(3))
    fleet.settle()
    fleet.send(report(2, reason="the export is running"))
    fleet.settle()
    assert (wait_of(users), users.ids("users")) == ("an answer from crm", [1, 2])


@sqlite_only
def test_the_relay_sends_while_the_agent_is_held_up_by_a_throttle(fleet):
    config = (
        "entities: {user: {table: users}}\nthrottle: {max_rate: 0.001}\nbatch: {size: 1}\n"
        "retention: [{name: old, table: users, time: seen, older_than: 1d, every: 1h}]"
    )
    table = "CREATE TABLE users (id INT PRIMARY KEY, seen DATE)"
    users = fleet.add(
        "users", config, [table, "INSERT INTO users VALUES (1, '2020-01-01'), (2, '2020-01-01')"]
    )
    log_of(users.start_agent()).expect("keeping to the rate limit")
    wait_until(lambda: "EntityDeleted" in str(fleet.events()), "the first row's event is sent")
    assert len(users.ids("users")) == 1
    assert users.db.value("SELECT count(*) FROM sexton_run") == 0, "the policy's run has ended"
