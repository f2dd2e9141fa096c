"""What is queued for targets and how it is sent, as a webhook sees it."""

import threading

import pytest

from blog import SECRET, Blog, documented, heard, hook
from program import contents, finish
from servers import wait_until
from servers.receiver import Receiver
from stepping import SteppedRun, stopped_at_each
from watching import log_of

LONG_AGO = "'2020-01-01 00:00:00'"
ANN = ["users 1", "posts 10", "posts 11", "likes 10 x"]
sqlite_only = pytest.mark.engines("sqlite")


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


def hooks(receiver):
    return [
        hook(receiver, "users", "entity: user, data: [email]"),
        hook(receiver, "posts", "entity: post"),
        hook(receiver, "likes", "table: likes"),
    ]


def each(step, rows=ANN):
    return sorted(f"{step} {row}" for row in rows)


@pytest.mark.parametrize("more", ["", "batch: {max_tree: 2}"], ids=["whole", "in pieces"])
def test_every_row_is_told_of_once_at_each_step(db, sexton, receiver, more):
    blog = Blog(db, sexton, *hooks(receiver), more=more)
    blog.run("erase", "user", 1, "--purge", "--dry-run")
    assert blog.run("erase", "user", 1).json["complete"]
    assert sorted(heard(receiver)) == each("Deleted")
    blog.run("erase", "user", 1)
    assert heard(receiver) == []
    blog.run("restore", "user", 1)
    assert sorted(heard(receiver)) == each("Restored")
    blog.run("erase", "user", 1)
    assert sorted(heard(receiver)) == each("Deleted")
    assert blog.run("erase", "user", 1, "--purge").json["purged"] == 1
    (user,) = (call.event for call in receiver.calls if call.path == "/users")
    assert (user["entityId"], user["data"]) == ("1", {"email": "ann@example.com"})
    assert sorted(heard(receiver)) == each("Purged")
    receipt = blog.run("receipt", "user", 1).json
    assert receipt["targets"]["posts"] == {"marked": 2, "purged": 2, "unread": 0, "discarded": 0}
    assert "ann@example" not in str(contents(db))


def test_a_row_is_restored_when_no_deletion_has_it(db, sexton, receiver):
    blog = Blog(db, sexton, *hooks(receiver))
    blog.run("erase", "post", 11)
    blog.run("erase", "user", 1)
    heard(receiver)
    db.execute("UPDATE posts SET user_id = 2 WHERE id = 10")
    blog.run("agent", "--once")
    assert sorted(heard(receiver)) == each("Restored", ["posts 10", "likes 10 x"])
    blog.run("restore", "user", 1)
    assert heard(receiver) == ["Restored users 1"]
    blog.run("restore", "post", 11)
    assert heard(receiver) == ["Restored posts 11"]


def test_retention_reaches_targets_beside_an_archive(db, sexton, receiver):
    blog = Blog(db, sexton, *hooks(receiver), more="tables: {posts: {archive: {dir: old}}}")
    blog.run("retain", "--dry-run")
    assert blog.queued() == 0
    receiver.answer = lambda _: 503
    assert "HTTP 503" in str(blog.run("retain").json["warnings"])
    blog.run("uninstall", code=3)
    receiver.answer = lambda _: 200
    blog.run("retain")
    assert sorted(heard(receiver)) == each("Purged", ["posts 10", "likes 10 x"])
    assert "posts" in str(blog.run("archive", "list"))
    blog.run("uninstall")
    assert "sexton install" in str(blog.run("retain", code=2))


def test_an_orphan_clean_up_reaches_targets(db, sexton, receiver):
    blog = Blog(db, sexton, *hooks(receiver), more="orphans: {observe: 0s, max_share: 1}")
    db.execute("DELETE FROM posts WHERE id = 20")
    for _ in range(2):
        blog.run("orphans", "scan")
    blog.run("orphans", "approve", "--all")
    assert heard(receiver) == ["Purged likes 20 y"]


def test_a_sweep_reaches_targets(db, sexton, receiver):
    blog = Blog(db, sexton, hook(receiver, "users", "entity: user"), hooks(receiver)[1])
    file = sexton.folder / "sexton.yaml"
    file.write_text(file.read_text().replace("time: written", "time: written, ids_reused: false"))
    blog.run("retain", "--plan", "sweep")
    assert heard(receiver) == ["Purged posts 10"]


@sqlite_only
def test_a_deletion_waits_for_its_marked_row_that_retention_took(db, sexton, receiver):
    blog = Blog(db, sexton, hook(receiver, "likes", "table: likes"))
    blog.run("erase", "user", 1)
    receiver.answer = lambda _: 500
    blog.run("retain")
    assert not blog.run("erase", "user", 1, "--purge").json["complete"]
    receiver.answer = lambda _: 200
    blog.run("purge")
    assert blog.run("receipt", "user", 1).json["targets"]["likes"]["purged"] == 1


@sqlite_only
def test_many_refused_rows_hold_up_no_other(db, sexton, receiver):
    blog = Blog(db, sexton, hook(receiver, "posts", "table: posts"))
    db.execute_many("INSERT INTO posts VALUES (%s, 1, 'x', NULL)", [(n,) for n in range(100, 130)])
    receiver.answer = lambda call: 200 if call.event["entityId"] == "20" else 400
    blog.run("erase", "user", 1)
    blog.run("erase", "user", 2, "--purge")
    assert blog.state("user", 2) == "purged"


@sqlite_only
def test_capture_is_refused_where_a_cascade_would_hide_rows_from_a_target(db, sexton, receiver):
    blog = Blog(db, sexton, user="capture: true")
    db.execute("CREATE TABLE keys (id INT PRIMARY KEY, u INT REFERENCES users ON DELETE CASCADE)")
    blog.configure(hook(receiver, "keys", "table: keys"))
    assert "keys(u) for its target" in str(blog.run("install", code=2))


@sqlite_only
def test_two_targets_cannot_share_a_flag(db, sexton):
    options = f"{SEARCH}, index: posts, flag: gone, id: '{{id}}'"
    blog = Blog(db, sexton)
    blog.configure(f"{{name: a, entity: user, {options}}}", f"{{name: b, entity: post, {options}}}")
    assert "same flag" in str(blog.run("install", code=2))


def test_a_captured_delete_has_its_id(db, sexton, receiver):
    target = hook(receiver, "users", "entity: user")
    blog = Blog(db, sexton, target, user="capture: true")
    db.execute("DELETE FROM users WHERE id = 1")
    blog.run("agent", "--once")
    assert heard(receiver) == ["Deleted users 1"]
    blog.run("erase", "user", 1, "--purge")
    assert heard(receiver) == ["Purged users 1"]


@sqlite_only
def test_a_receipt_says_when_a_row_could_not_be_read(db, sexton, receiver):
    blog = Blog(db, sexton, *hooks(receiver))
    blog.run("erase", "user", 7, "--purge", "--missing-ok")
    assert receiver.calls[0].event["data"] == {"email": None}
    assert blog.run("receipt", "user", 7).json["targets"]["users"]["unread"] == 1
    assert 'may still be in target "users"' in sexton.run("receipt", "user", 7).stdout


def test_one_rows_steps_keep_their_order_and_hold_up_no_other(db, sexton, receiver):
    blog = Blog(db, sexton, hook(receiver, "posts", "table: posts"))
    receiver.answer = lambda call: 500 if call.event["entityId"] == "10" else 200
    assert not blog.run("erase", "user", 1).json["complete"]
    blog.run("restore", "user", 1)
    result = blog.run("erase", "user", 1, "--purge").json
    assert result["waiting"] == [
        {"entity": "user 1", "cause": 'target "posts": it answers HTTP 500'}
    ]
    refused = [call.event for call in receiver.calls if call.status == 500]
    assert len(refused) >= 3
    assert len({event["eventId"] for event in refused}) == 1
    assert heard(receiver) == ["Deleted posts 11", "Restored posts 11", "Purged posts 11"]
    assert (blog.state(), db.query("SELECT id FROM users")) == ("confirmed", [(2,)])
    assert "HTTP 500" in str(blog.run("status", "user", 1))
    assert "HTTP 500" in str(blog.run("status").json["alerts"])
    blog.run("receipt", "user", 1, code=3)

    receiver.answer = lambda _: 200
    blog.run("purge")
    assert heard(receiver) == ["Deleted posts 10", "Restored posts 10", "Purged posts 10"]
    assert (blog.state(), blog.run("status").json["alerts"]) == ("purged", [])


def test_a_delivery_can_be_given_up_and_the_receipt_says_so(db, sexton, receiver):
    blog = Blog(db, sexton, *hooks(receiver))
    db.execute(f"UPDATE users SET email = '{'x' * 4500}' WHERE id = 1")
    receiver.answer = lambda call: 401 if call.path == "/posts" else 200
    blog.run("erase", "user", 1, "--purge")
    blog.configure(hooks(receiver)[0], hooks(receiver)[2])
    blog.run("install")
    listed = blog.run("deliveries", "list", "--target", "users").json
    assert listed["targets"]["posts"]["cause"] == "it is no longer in the config"
    (stuck,) = listed["deliveries"]
    assert (stuck["row"], stuck["cause"]) == ("user 1", "the row's email is over 4096 bytes")
    blog.run("deliveries", "discard", stuck["id"], 999, code=3)
    blog.run("deliveries", "discard", stuck["id"], "--reason", "done by hand")
    blog.run("purge")
    assert blog.state() == "confirmed"
    assert blog.run("deliveries", "discard", "--target", "posts").json["discarded"] == 2
    blog.run("purge")
    receipt = blog.run("receipt", "user", 1, code=3).json
    assert (receipt["verified"], receipt["targets"]["posts"]["discarded"]) == (False, 2)
    assert db.query("SELECT detail FROM sexton_audit WHERE reason = 'done by hand'") == [
        ('1 at purge, to target "users"',)
    ]
    blog.run("audit", "--verify")


def test_a_subscriber_confirms_only_what_its_targets_have_heard(fleet, receiver):
    users = fleet.users()
    orders = fleet.orders(f"targets: [{hook(receiver, 'crm', 'entity: user')}]")
    fleet.settle()
    receiver.answer = lambda _: 500
    users.run("erase", "user", 1)
    fleet.settle()
    assert (users.standing("user", 1), users.ids("users")) == (("pending", ["orders"]), [1, 2])
    assert "HTTP 500" in str(orders.run("status", "user", 1))
    receiver.answer = lambda call: 500 if call.event["eventType"] == "EntityPurged" else 200
    fleet.settle()
    assert receiver.calls[0].event["eventId"] == users.db.value(
        "SELECT delete_event_id FROM sexton_tombstone"
    )
    assert (users.standing("user", 1), orders.ids("orders")) == (("purged", ["orders"]), [20])
    users.run("receipt", "user", 1, code=3)
    receiver.answer = lambda _: 200
    fleet.settle()
    users.run("receipt", "user", 1)
    assert heard(receiver) == ["Deleted user 1", "Purged user 1"]

    orders.edit(f"secret: {SECRET}", f"secret: {SECRET}, data: [email]")
    assert "only its ID is known" in str(orders.run("install", code=2))


@pytest.mark.engines("sqlite", "postgres", "mariadb")
@pytest.mark.parametrize("fault", ["kill", "disconnect"])
def test_a_run_that_breaks_after_any_commit_loses_no_delivery(db, sexton, faulty, receiver, fault):
    blog = Blog(db, sexton, hook(receiver, "posts", "table: posts"))
    ids = iter(range(100, 1000))
    user = 0

    def start():
        nonlocal user
        user = next(ids)
        db.execute(f"INSERT INTO users VALUES ({user}, NULL)")
        db.execute(f"INSERT INTO posts VALUES ({user}, {user}, NULL, NULL)")
        return SteppedRun(faulty, "user", user, "--purge", command="erase")

    def is_moment(step):
        return step.writing and step.kind in ("commit", "committed")

    for run in stopped_at_each(is_moment, start):
        if fault == "kill":
            run.kill()
            db.execute(f"UPDATE sexton_route SET held_until = {LONG_AGO}")
        else:
            run.disconnect()
            run.finish().expect(0)
        blog.run("erase", "user", user, "--purge")
        assert len({call.event["eventId"] for call in receiver.calls}) == 1
        assert set(heard(receiver)) == {f"Purged posts {user}"}
        assert blog.run("receipt", "user", user).json["targets"]["posts"]["purged"] == 1


def test_one_run_at_a_time_sends_and_no_transaction_is_open(db, sexton, receiver):
    blog = Blog(db, sexton, hook(receiver, "users", "entity: user, timeout: 1m"))
    let_go = threading.Event()
    receiver.answer = lambda _: 200 if let_go.wait(60) else 500
    first = sexton.start("erase", "user", 1, "--yes")
    wait_until(lambda: receiver.calls, "the mark is on its way")
    db.execute("UPDATE sexton_route SET failures = 0")
    db.execute("UPDATE sexton_delivery SET attempts = 0")
    blog.run("purge")
    assert len(receiver.calls) == 1
    let_go.set()
    finish(first).expect(0)
    assert (heard(receiver), blog.queued()) == (["Deleted users 1"], 0)


def test_the_agent_backs_off_and_comes_back(db, sexton, receiver):
    target = hook(receiver, "posts", "table: posts")
    blog = Blog(db, sexton, target, user="grace: 0s", more="agent: {poll: 20ms}")
    receiver.answer = lambda _: 503
    agent = sexton.start("agent")
    log = log_of(agent)
    db.execute("INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', '1')")
    log.expect('target "posts": it answers HTTP 503')
    wait_until(lambda: len(receiver.calls) >= 2, "it tries again")
    receiver.answer = lambda _: 200
    log.expect("1 purged")
    times = [int(call.headers["Webhook-Timestamp"]) for call in receiver.calls]
    assert times[1] - times[0] >= 1
    assert sorted(heard(receiver)) == each("Purged", ["posts 10", "posts 11"])
    assert blog.queued() == 0


@sqlite_only
def test_a_pause_holds_deliveries_and_wait_outlasts_an_outage(db, sexton, receiver):
    blog = Blog(db, sexton, hook(receiver, "users", "entity: user"))
    receiver.answer = lambda _: 503 if len(receiver.calls) == 1 else 200
    assert blog.run("erase", "user", 1, "--wait").json["complete"]
    assert heard(receiver) == ["Deleted users 1"]
    receiver.answer = lambda _: 200
    blog.run("pause")
    assert blog.run("restore", "user", 1).json["ending"] == "paused"
    assert heard(receiver) == []
    blog.run("resume")
    blog.run("agent", "--once")
    assert heard(receiver) == ["Restored users 1"]


@sqlite_only
def test_the_documented_check_accepts_the_signature(db, sexton, receiver):
    options = "entity: user, data: [email], headers: {X-Tenant: one}"
    blog = Blog(db, sexton, hook(receiver, "users", options))
    db.execute("UPDATE users SET email = '\"},' || char(13, 10) || 'X-Evil: é' WHERE id = 1")
    blog.run("erase", "user", 1)
    (call,) = receiver.calls
    names = {}
    exec(documented("python"), names)
    assert names["is_from_sexton"](SECRET.encode(), call.headers, call.body)
    assert not names["is_from_sexton"](SECRET.encode(), call.headers, call.body + b" ")
    assert not names["is_from_sexton"](b"another", call.headers, call.body)
    assert call.event["data"] == {"email": '"},\r\nX-Evil: é'}
    assert call.headers["Idempotency-Key"] == call.event["eventId"] == call.event["deleteEventId"]
    assert (call.headers["X-Tenant"], call.headers["X-Evil"]) == ("one", None)


@sqlite_only
@pytest.mark.parametrize("cause", ["no redirect", "no answer within", "over 4 MB", "HTTP 400"])
def test_a_bad_answer_is_a_named_failure_that_shows_no_secret(db, sexton, receiver, cause):
    receiver.url = receiver.url.replace("//", "//me:hush-1@") + "/hush-2"
    timeout = "200ms" if cause == "no answer within" else "30s"
    options = f"entity: user, timeout: {timeout}, headers: {{Authorization: hush-3}}"
    blog = Blog(db, sexton, hook(receiver, "users", options))
    done = threading.Event()
    receiver.reply = b"hush-4" * (1_000_000 if cause == "over 4 MB" else 1)
    receiver.answer = {
        "no redirect": lambda _: 307,
        "no answer within": lambda _: done.wait(60) and 200,
        "over 4 MB": lambda _: 200,
        "HTTP 400": lambda _: 400,
    }[cause]
    result = blog.run("erase", "user", 1, "--purge", "--verbose")
    done.set()
    assert cause in result.json["waiting"][0]["cause"]
    assert {call.path for call in receiver.calls} == {"/hush-2/users"}
    shown = f"{result} {blog.run('status')} {blog.run('deliveries', 'list')} {contents(db)}"
    assert "hush" not in shown
    assert SECRET not in shown


@sqlite_only
def test_a_certificate_is_verified(db, sexton):
    with Receiver(tls_folder=sexton.folder) as receiver:
        blog = Blog(db, sexton, hook(receiver, "users", "entity: user"))
        assert "certificate is not trusted" in str(blog.run("erase", "user", 1))
        assert receiver.calls == []
        blog.configure(hook(receiver, "users", "entity: user, ca_file: hook.crt"))
        blog.run("purge")
        assert heard(receiver) == ["Deleted users 1"]


REDIS = "redis: 'redis://:hush@127.0.0.1:1'"
SEARCH = "opensearch: 'http://me:hush@127.0.0.1:1'"
HOOK = f"webhook: 'http://127.0.0.1:1/hush', secret: {SECRET}"


@sqlite_only
def test_a_wrong_target_is_refused_with_its_place(db, sexton):
    blog = Blog(db, sexton, user="capture: true")
    db.execute("CREATE TABLE notes (post_id INT)")
    db.execute("ALTER TABLE posts ADD score REAL")
    for options, complaint in [
        ("entity: post", "exactly one of redis"),
        (f"{HOOK}", "exactly one of `entity` and `table`"),
        (f"entity: nobody, {HOOK}", "not an entity"),
        (f"table: notes, {HOOK}", "has no key"),
        (f"entity: user, {HOOK}, data: [email]", "captured DELETE"),
        (f"table: users, {HOOK}, data: [email]", "captured DELETE"),
        (f"entity: post, {HOOK}, data: [score]", "many spellings"),
        (f'entity: post, {HOOK}, headers: {{X: "hush\\r\\nY: 1"}}', "one line"),
        (f"entity: post, {HOOK}, ca_file: x", "needs an https"),
        (f"entity: post, {HOOK}, from: restore", "mark or purge"),
        ("entity: post, webhook: 'http://127.0.0.1:1', secret: hush", "at least 16"),
        (f"entity: post, webhook: 'ftp://hush', secret: {SECRET}", "https://"),
        (f"entity: post, {REDIS}, keys: ['p:{{slag}}']", "slug"),
        (f"entity: post, {REDIS}, keys: ['p:{{id']", "brace"),
        (f"entity: post, {REDIS}, keys: [posts]", "names no column"),
        (f"entity: post, {REDIS}, keys: ['{{slug}}']", "could name any key"),
        (f"entity: post, {REDIS}, keys: ['p:{{id}}'], ca_file: x", "needs a rediss://"),
        ("entity: post, redis: 'redis://:hush/@127.0.0.1:1', keys: ['p:{id}']", "URL"),
        (f"entity: post, {SEARCH}, index: 'posts-*', id: '{{id}}'", "one name"),
        (f"entity: post, {SEARCH}, index: posts", "give `id`"),
    ]:
        blog.configure(f"{{name: t, {options}}}")
        message = sexton.run("install", "--yes").expect(2).stderr
        assert "sexton.yaml:" in message
        assert complaint in message
        assert "hush" not in message
