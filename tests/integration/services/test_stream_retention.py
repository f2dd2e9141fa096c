"""The embedded stream removes events that are old and that every service has read."""

import sqlite3
from contextlib import closing

import pytest

from fleet import event

pytestmark = pytest.mark.engines("sqlite")
DAY_US = 86_400 * 10**6


def pass_days(fleet, days):
    """Moves every recorded time that far into the past."""
    with closing(sqlite3.connect(f"{fleet.file}-readers")) as readers, readers:
        readers.execute("UPDATE sample SET taken_at_us = taken_at_us - ?", [days * DAY_US])
        readers.execute("UPDATE reader SET gone_at_us = gone_at_us - ?", [days * DAY_US])


def ask(fleet, query):
    with closing(sqlite3.connect(fleet.file)) as stream:
        return stream.execute(query).fetchone()


def extent(fleet):
    return ask(fleet, "SELECT min(number), max(number) + 1 FROM sexton_event")


def chatter(fleet, *readers, count=1):
    """Sends events that concern no service, and has `readers` read them."""
    fleet.send(*[event("UserLoggedIn", 7, padding="x" * 500) for _ in range(count)])
    for each in readers:
        each.run("agent", "--once")


def test_old_events_go_and_their_space_is_reused(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    pass_days(fleet, 1)
    chatter(fleet, users, orders, count=500)
    _, end = extent(fleet)
    pass_days(fleet, 20)
    chatter(fleet, users, orders)
    assert extent(fleet) == (0, end + 1)

    pages = []
    for _ in range(4):
        pass_days(fleet, 31)
        chatter(fleet, users, orders, count=500)
        pages += ask(fleet, "PRAGMA page_count")
    assert extent(fleet) == (end + 1501, end + 2001)
    assert pages[-1] < pages[0] * 1.1

    users.run("erase", "user", 1)
    fleet.settle()
    assert (orders.ids("orders"), users.alerts(), orders.alerts()) == ([20], "", "")


def test_a_service_that_is_down_keeps_its_events_until_it_is_taken_to_be_gone(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.settle()
    _, read_by_all = extent(fleet)
    pass_days(fleet, 1)
    users.run("erase", "user", 1)
    chatter(fleet, users)
    pass_days(fleet, 45)
    chatter(fleet, users)
    assert 0 < extent(fleet)[0] <= read_by_all
    fleet.settle()
    assert orders.ids("orders") == [20]

    _, read_by_all = extent(fleet)
    for _ in range(2):
        pass_days(fleet, 31)
        chatter(fleet, users)
    assert extent(fleet)[0] > read_by_all
    orders.run("agent", "--once", code=1)
    assert "has dropped events" in orders.alerts()


def test_the_longest_retention_applies_and_lost_records_remove_nothing(fleet):
    users, orders = fleet.users(), fleet.orders()
    orders.edit('"topic"', '"retention": "90d", "topic"')
    fleet.settle()
    pass_days(fleet, 45)
    chatter(fleet, users, orders)
    assert extent(fleet)[0] == 0

    pass_days(fleet, 50)
    fleet.file.with_name("stream.db-readers").unlink()
    chatter(fleet, users, orders)
    assert extent(fleet)[0] == 0
    pass_days(fleet, 91)
    chatter(fleet, orders, users)
    first, end = extent(fleet)
    assert first == end - 1
