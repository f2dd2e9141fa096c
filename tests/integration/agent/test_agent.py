"""The agent as a process: its lease, its signals, and a server that goes away."""

import signal

import pytest

import servers
from forum import ERASED, Forum
from program import finish
from stepping import SteppedRun
from watching import log_of

QUICK = "agent: {poll: 50ms, lease: 1s}"


def start(sexton, role="active"):
    process = sexton.start("agent")
    log = log_of(process)
    log.expect(role)
    return process, log


def test_it_does_requests_and_stops_cleanly(db, sexton):
    forum = Forum(db, sexton, QUICK, grace="0s")
    agent, log = start(sexton)
    assert sexton.run("status", "--json").json["agent"].startswith(f"process {agent.pid} ")
    assert not sexton.run("agent", "--once", "--json").expect(0).json["active"]
    forum.ask()
    log.expect("1 purged")
    assert forum.state() == ERASED
    agent.terminate()
    finish(agent).expect(0)
    assert sexton.run("status", "--json").json["agent"] is None


def test_a_standby_takes_over_from_a_dead_agent(db, sexton):
    forum = Forum(db, sexton, QUICK, grace="0s")
    first, _ = start(sexton)
    _, log = start(sexton, "standing by")
    first.kill()
    forum.ask()
    log.expect("active")
    log.expect("1 purged")
    assert forum.state() == ERASED


def test_an_agent_that_wakes_after_its_lease_writes_nothing(db, sexton, faulty):
    forum = Forum(db, sexton, "agent: {lease: 1h}", grace="0s")
    forum.ask()
    sleeper = SteppedRun(faulty, "--once", command="agent")
    assert sleeper.reach(lambda step: "sexton_deletion" in step.sql and "INSERT" in step.sql)
    assert sleeper.reach(lambda step: step.kind == "begin" and step.writing)
    db.execute("UPDATE sexton_lease SET expire_at = '2020-01-01 00:00:00'")
    successor = SteppedRun(faulty, "--once", command="agent")
    assert successor.reach(lambda step: step.kind == "committed" and step.writing)

    assert sleeper.finish().expect(0).json["ending"] == "deposed"
    assert forum.state() == forum.untouched
    assert successor.finish().expect(0).json["purged"] == 1
    assert forum.state() == ERASED


def test_hangup_reloads_a_good_config_and_keeps_one_over_a_bad(db, sexton):
    forum = Forum(db, sexton, QUICK)
    agent, log = start(sexton)
    forum.configure("agnet: {}")
    agent.send_signal(signal.SIGHUP)
    log.expect("stays as it was.*agnet")
    forum.ask(2)
    log.expect("1 requested, 0 purged")
    forum.configure(QUICK, grace="0s")
    agent.send_signal(signal.SIGHUP)
    log.expect("reloaded")
    forum.ask(1)
    log.expect("1 requested, 1 purged")


def test_it_waits_out_a_pause_and_a_hold(db, sexton):
    forum = Forum(db, sexton, QUICK, grace="0s")
    _, log = start(sexton)
    sexton.run("pause").expect(0)
    forum.ask()
    log.expect("paused")
    sexton.run("hold", "add", "user", 1, "--reason", "dispute").expect(0)
    sexton.run("resume").expect(0)
    log.expect("user 1 is held up.*dispute")
    assert forum.state()["comments"] == forum.untouched["comments"]
    sexton.run("hold", "release", "user", 1).expect(0)
    log.expect("1 purged")


@pytest.mark.engines("postgres", "mysql")
def test_it_outlives_a_restart_of_the_server(engine, sexton):
    with servers.start(engine) as server:
        db = server.create_database()
        forum = Forum(db, sexton, QUICK, grace="0s")
        _, log = start(sexton)
        server.stop()
        log.expect("lost the connection|failed")
        server.start()
        db.reconnect()
        forum.ask()
        log.expect("1 purged")
        assert forum.state() == ERASED
        db.close()
