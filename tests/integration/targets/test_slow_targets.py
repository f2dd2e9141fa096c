"""A target that hangs, or asks for a pause, delays only what needs it."""

import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from blog import Blog, hook
from program import finish
from servers import wait_until
from servers.receiver import Receiver
from watching import log_of

sqlite_only = pytest.mark.engines("sqlite")


class Hanging(Receiver):
    """Answers no call to /hangs until `release` is set."""

    def __init__(self):
        super().__init__()
        self.release = threading.Event()
        self.answer = lambda call: 200 if call.path != "/hangs" or self.release.wait(120) else 500

    def hook(self, options):
        """Its timeout is longer than any wait of a test."""
        return hook(self, "hangs", f"{options}, timeout: 1m")

    def paths(self):
        return [call.path for call in self.calls]


@pytest.fixture
def receiver():
    with Hanging() as started:
        yield started
        started.release.set()


def ask(db, entity, entity_id):
    db.execute(
        f"INSERT INTO sexton_request (entity_type, entity_id) VALUES ('{entity}', '{entity_id}')"
    )


def blog_with_a_hanging_target(db, sexton, receiver):
    """Deleting a user needs both targets, and deleting a post only the one that works."""
    targets = receiver.hook("entity: user"), hook(receiver, "works", "entity: post")
    blog = Blog(db, sexton, *targets, user="grace: 0s", more="agent: {poll: 50ms}")
    file = sexton.folder / "sexton.yaml"
    file.write_text(file.read_text().replace("{table: posts}", "{table: posts, grace: 0s}"))
    blog.run("install")
    return blog


def test_a_running_agent_goes_on_beside_a_hanging_target(db, sexton, receiver):
    blog = blog_with_a_hanging_target(db, sexton, receiver)
    agent = sexton.start("agent")
    log = log_of(agent)
    ask(db, "user", 1)
    wait_until(lambda: "/hangs" in receiver.paths(), "the request hangs")
    ask(db, "post", 20)
    log.expect("1 purged")
    assert (blog.state("post", 20), blog.state("user", 1)) == ("purged", "confirmed")
    assert (receiver.paths().count("/works"), receiver.paths().count("/hangs")) == (3, 1)

    # Stopping cuts the request off, blames nobody, and leaves the target free for the next run.
    agent.terminate()
    finish(agent).expect(0)
    assert db.query("SELECT holder, last_error FROM sexton_route") == [(None, None)] * 2
    receiver.release.set()
    assert blog.run("purge").json["purged"] == 1


@pytest.mark.parametrize("command", [("agent", "--once"), ("purge", "--yes")], ids=" ".join)
def test_one_run_does_all_else_before_it_waits_for_a_hanging_target(db, sexton, receiver, command):
    blog = blog_with_a_hanging_target(db, sexton, receiver)
    ask(db, "user", 1)
    ask(db, "post", 20)
    run = sexton.start(*command, "--json")
    wait_until(lambda: receiver.paths().count("/works") == 3, "the other target has all its rows")
    wait_until(lambda: blog.state("post", 20) == "purged", "the other deletion is finished")
    assert [call.status for call in receiver.calls if call.path == "/hangs"] == [0]
    receiver.release.set()
    result = finish(run).expect(0).json
    assert (result["purged"], result["complete"]) == (2, True)


@sqlite_only
def test_erase_tells_other_services_before_it_waits_for_its_own_target(fleet, receiver):
    users = fleet.users("grace: 7d", f"targets: [{receiver.hook('entity: user')}]")
    orders = fleet.orders()
    fleet.settle()
    erase = users.sexton.start("erase", "user", 1, "--yes", "--json")
    wait_until(lambda: "EntityDeleted" in str(fleet.events()), "the event is sent")
    orders.run("agent", "--once")
    assert orders.ids("orders", "gone = 1") == [10, 11, 12]
    assert [call.status for call in receiver.calls] == [0]
    receiver.release.set()
    assert finish(erase).expect(0).json["complete"]


def test_a_subscriber_marks_beside_its_hanging_target(fleet, receiver):
    users = fleet.users("grace: 7d")
    orders = fleet.orders(f"targets: [{receiver.hook('entity: user')}]")
    fleet.settle()
    for each in fleet.services:
        each.start_agent(quietly=True)
    ask(users.db, "user", 1)
    wait_until(lambda: receiver.calls, "the request hangs")
    ask(users.db, "user", 2)
    wait_until(lambda: not orders.ids("orders", "gone = 0"), "the next deletion is marked")
    assert [call.status for call in receiver.calls] == [0]
    receiver.release.set()
    wait_until(lambda: users.standing("user", 2) == ("pending", []), "the subscriber agrees")


@sqlite_only
def test_a_target_thread_obeys_a_pause_and_the_lease(db, sexton, receiver):
    blog = Blog(
        db, sexton, hook(receiver, "users", "entity: user"), more="agent: {poll: 20ms, lease: 1h}"
    )
    receiver.answer = lambda _: 503
    blog.run("erase", "user", 1)
    blog.run("pause")
    receiver.answer = lambda _: 200
    db.execute("DELETE FROM sexton_route")
    db.execute("UPDATE sexton_delivery SET next_try = created_at")
    log = log_of(sexton.start("agent", "--verbose"))
    log.expect('target "users": it waits, since Sexton is paused')

    # The agent renews its lease only every twenty minutes, so it believes that it still has it.
    db.execute("UPDATE sexton_lease SET token = token + 1")
    blog.run("resume")
    log.expect('target "users": it waits, since another agent has the lease')
    assert len(receiver.calls) == 1
    db.execute("UPDATE sexton_lease SET token = token - 1")
    wait_until(lambda: blog.queued() == 0, "the delivery is made")


def in_an(delay):
    return format_datetime(datetime.now(UTC) + delay, usegmt=True)


def pause_of(db):
    """For how many minutes after its last try no run may send to the target."""
    ((tried_at, held_until),) = db.query("SELECT tried_at, held_until FROM sexton_route")
    if held_until is None:
        return None
    start, end = (datetime.fromisoformat(str(each)) for each in (tried_at, held_until))
    return round((end - start) / timedelta(minutes=1))


@sqlite_only
@pytest.mark.parametrize(
    ("status", "header", "minutes"),
    [
        (429, lambda: "600", 10),
        (503, lambda: in_an(timedelta(minutes=20)), 20),
        (500, lambda: "600", 10),
        (429, lambda: "864000", 60),
        (503, lambda: in_an(timedelta(days=-1)), None),
        (429, lambda: "soon", None),
    ],
)
def test_retry_after_sets_the_pause(db, sexton, receiver, status, header, minutes):
    def answer(call):
        call.retry_after = header()
        return status

    receiver.answer = answer
    blog = Blog(db, sexton, hook(receiver, "users", "entity: user"))
    assert f"HTTP {status}" in blog.run("erase", "user", 1).json["waiting"][0]["cause"]
    assert pause_of(db) == minutes


@pytest.mark.parametrize("kind", ["webhook", "search"])
def test_no_run_sends_before_retry_after(db, sexton, receiver, kind):
    def answer(call):
        call.retry_after = "600"
        return 429

    receiver.answer = answer
    search = f"{{name: s, entity: user, opensearch: '{receiver.url}', index: i, id: '{{id}}'}}"
    blog = Blog(db, sexton, search if kind == "search" else hook(receiver, "w", "entity: user"))
    blog.run("erase", "user", 1, "--purge")
    blog.run("erase", "user", 2, "--purge")
    blog.run("purge")
    blog.run("agent", "--once")
    assert len(receiver.calls) == 1
    assert "HTTP 429 with Retry-After" in str(blog.run("status").json["alerts"])
    db.execute("UPDATE sexton_route SET held_until = tried_at")
    blog.run("purge")
    assert len(receiver.calls) == 2


@sqlite_only
def test_retry_after_on_one_rejected_row_delays_no_other(db, sexton, receiver):
    def answer(call):
        call.retry_after = "600"
        return 409 if call.event["entityId"] == "10" else 200

    receiver.answer = answer
    blog = Blog(db, sexton, hook(receiver, "posts", "table: posts"))
    blog.run("erase", "user", 1)
    assert (blog.queued(), pause_of(db)) == (1, None)
    delay = "SELECT round((julianday(next_try) - julianday(tried_at)) * 1440) FROM sexton_delivery"
    assert db.value(delay) == 10
