"""The signals, in `sexton status` and in the metrics, and the files that are shipped for them."""

import json
import re
import socket
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from api import Api, eventually, settings
from forum import Forum
from program import ROOT

MONITORING = ROOT / "packaging/monitoring"
HOUR = 3600


def ago(**period):
    return (datetime.now(UTC) - timedelta(**period)).strftime("%Y-%m-%d %H:%M:%S.000000")


def signals(sexton):
    found = sexton.run("status", "--json").expect(0).json["signals"]
    return {"/".join(filter(None, [each["name"], each["policy"]])): each for each in found}


def alerts(sexton):
    return {name for name, each in signals(sexton).items() if each["alert"]}


def promtool(*arguments, text=None):
    done = subprocess.run(
        ["promtool", *arguments], cwd=MONITORING, input=text, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_backlog_against_its_baseline(db, sexton):
    forum = Forum(db, sexton)
    for user in range(100, 113):
        forum.ask(user)
    assert signals(sexton)["tombstone_backlog"]["limit"] is None
    sample = "INSERT INTO sexton_sample VALUES ('tombstone_backlog', %s, %s)"
    for minutes in range(5, 125, 5):
        db.execute(sample, [ago(minutes=minutes), 6 if minutes >= 60 else 500])
    db.execute(sample, [ago(days=1), 9000])
    backlog = signals(sexton)["tombstone_backlog"]
    assert (backlog["value"], backlog["limit"], backlog["alert"]) == (13, 12, True)
    assert "Alert: Deletions not yet purged: 13" in sexton.run("status").stdout
    db.execute("DELETE FROM sexton_request WHERE entity_id = '100'")
    assert alerts(sexton) == set()


def test_deletions_and_events_that_are_held_up(fleet):
    users, _ = fleet.users(), fleet.orders()
    fleet.settle()
    users.run("erase", "user", 1)
    assert alerts(users.sexton) == set()
    change = "UPDATE sexton_batch SET purge_at = %s, changed_at = %s"
    users.db.execute(change, [ago(days=31), ago(minutes=6)])
    assert alerts(users.sexton) == {"tombstones_overdue", "stream_delay_seconds"}
    users.db.execute(change, [ago(), ago()])
    users.edit("stream.db", "missing/stream.db")
    users.run("restore", "user", 1)
    change = "UPDATE sexton_outbox SET send_count = %s, created_at = %s"
    users.db.execute(change, [5, ago(minutes=4)])
    assert alerts(users.sexton) == set()
    users.db.execute(change, [6, ago(minutes=6)])
    assert alerts(users.sexton) == {"event_retries", "stream_delay_seconds"}


def test_the_oldest_overdue_row_in_each_kind_of_column(db, sexton):
    civil = "DATETIME" if db.server.family == "mysql" else "TIMESTAMP"
    then = datetime.now(UTC) - timedelta(hours=29)
    tokyo = (then + timedelta(hours=9)).strftime("%Y-%m-%d %H:%M:%S")
    kinds = {
        "civil": (civil, tokyo, "time_zone: Asia/Tokyo"),
        "number": ("BIGINT", int(then.timestamp() * 1000), "unit: ms"),
        "iso": ("VARCHAR(40)", then.isoformat(), ""),
    }
    if db.server.family == "postgres":
        kinds["zoned"] = ("TIMESTAMPTZ", then.isoformat(), "")
    config = "retention:\n"
    for name, (column, value, more) in kinds.items():
        db.execute(f"CREATE TABLE t_{name} (id INT PRIMARY KEY, ts {column})")
        none = -1 if name == "number" else "1970-01-01 00:00:00"
        db.execute(f"INSERT INTO t_{name} VALUES (1, %s), (2, NULL), (3, %s)", [value, none])
        config += (
            f"- {{name: {name}, table: t_{name}, time: ts, older_than: 1d, every: 1h, {more}}}\n"
        )
    sexton.configure(db.url, config)
    sexton.run("install", "--yes").expect(0)
    before = signals(sexton)
    for name in kinds:
        oldest = before[f"policy_overdue_seconds/{name}"]
        assert 5 * HOUR <= oldest["value"] < 5.2 * HOUR and oldest["alert"], name
        assert before[f"policy_last_success_age_seconds/{name}"]["value"] is None
    sexton.run("agent", "--once").expect(0)
    assert alerts(sexton) == set()
    db.execute("UPDATE sexton_schedule SET last_run = %s WHERE policy = 'iso'", [ago(hours=4)])
    assert alerts(sexton) == {"policy_last_success_age_seconds/iso"}


def test_a_row_is_overdue_only_from_its_longest_policy_on(db, sexton):
    db.execute("CREATE TABLE jobs (id INT PRIMARY KEY, failed INT, ts VARCHAR(40))")
    db.execute("INSERT INTO jobs VALUES (1, 1, %s), (2, 1, %s)", [ago(days=50), ago(days=91)])
    policies = """retention:
- {name: all, table: jobs, time: ts, older_than: 30d}
- {name: failed, table: jobs, time: ts, older_than: 90d, where: failed = 1}"""
    sexton.configure(db.url, policies)
    sexton.run("install", "--yes").expect(0)
    found = signals(sexton)
    assert found["policy_overdue_seconds/all"]["value"] == 0
    assert found["policy_overdue_seconds/failed"]["value"] // HOUR == 24
    db.execute("DROP TABLE jobs")
    unread = signals(sexton)["policy_overdue_seconds/all"]
    assert unread["value"] is None and "jobs" in unread["note"]


def test_the_agent_samples_and_remembers_its_runs(db, sexton):
    db.execute("CREATE TABLE logs (id INT PRIMARY KEY, ts VARCHAR(40))")
    db.execute("INSERT INTO logs VALUES (1, '2020-01-01')")
    policy = "retention: [{name: old, table: logs, time: ts, older_than: 1d, every: 1h}]"
    Forum(db, sexton, settings() + policy)
    sample = "INSERT INTO sexton_sample VALUES ('dead_letters', %s, %s)"
    db.execute(sample, [ago(days=8), 8])
    db.execute(sample, [ago(days=2), 2])
    earlier = ", ".join(["('old', '2020-01-01 00:00:00', 5, 1, 0)"] * 100)
    db.execute(
        f"INSERT INTO sexton_run (policy, began_at, took_ms, complete, blocked) VALUES {earlier}"
    )
    api = Api(sexton)

    def history(hours):
        series = api.get("/v1/history", hours=hours).json["series"]
        return [value for _, value in series.get("dead_letters", [])]

    def runs():
        return api.get("/v1/retention").json["policies"][0]["runs"]

    eventually(lambda: history(24) and runs()[0]["tables"])
    assert (history(24)[0], history(168)[0]) == (0, 2)
    assert db.value("SELECT count(*) FROM sexton_sample WHERE reading = 8") == 0
    assert (len(runs()), runs()[0]["tables"]["logs"]["deleted"]) == (100, 1)


@pytest.mark.engines("sqlite")
def test_the_rules_and_the_dashboard_use_metrics_that_exist(fleet):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hook = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        users = fleet.users()
        fleet.orders()
        fleet.settle()
        users.db.execute("CREATE TABLE logs (id INT PRIMARY KEY, user_id INT, ts TEXT)")
        users.configure(f"""{settings()}
entities: {{user: {{table: users}}}}
links: [{{from: logs(user_id), to: users}}]
orphans: {{every: 1h}}
retention: [{{name: 'a "b"', table: logs, time: ts, older_than: 1d, every: 1h}}]
targets: [{{name: crm, entity: user, webhook: '{hook}', secret: {"s" * 32}}}]""")
        users.run("install")
        api = Api(users.sexton)
        api.post("/v1/deletions", entity="user", ids=[1]).expect(202)
        eventually(lambda: signals(users.sexton)["event_retries"]["note"] == "to target crm")
        eventually(
            lambda: all(each["value"] is not None for each in signals(users.sexton).values())
        )
        metrics = api.get("/metrics").expect(200).text
    promtool("check", "metrics", text=metrics)
    assert 'sexton_pending_deliveries{target="crm",service="users"} 1' in metrics
    assert 'sexton_tombstone_backlog{service="users"} 1' in metrics
    panels = json.loads((MONITORING / "grafana.json").read_text())["panels"]
    queries = [each["expr"] for panel in panels for each in panel["targets"]]
    rules = [{"record": f"panel:q{i}", "expr": each} for i, each in enumerate(queries)]
    as_rules = fleet.folder / "panels.yaml"
    as_rules.write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", as_rules)
    used = " ".join([*queries, (MONITORING / "alerts.yaml").read_text()])
    for pattern in (r"sexton_\w+", r'signal="\w+"'):
        assert set(re.findall(pattern, used)) <= set(re.findall(pattern, metrics))


def test_each_alert_fires_and_stays_quiet():
    promtool("check", "rules", "alerts.yaml")
    promtool("test", "rules", "alerts.test.yaml")
    tested = re.findall(r"- alertname: (\w+)", (MONITORING / "alerts.test.yaml").read_text())
    assert tested == re.findall(r"alert: (\w+)", (MONITORING / "alerts.yaml").read_text())
