"""Erasure that is killed, cut off or raced by another run at each commit."""

import pytest

from forum import ERASED, ERASED_COUNTS, IN_PIECES, Forum
from stepping import SteppedRun, stopped_at_each

sizes = pytest.mark.parametrize("settings", ["", IN_PIECES], ids=["whole", "pieces"])
PURGE = ("erase", "user", 1, "--purge")


def has_committed(step):
    return step.kind == "committed" and step.writing


def stopped(forum, faulty, command, prepare=lambda: None, condition=has_committed):
    def start():
        forum.reset()
        prepare()
        return SteppedRun(faulty, *command[1:], command=command[0])

    return stopped_at_each(condition, start)


def assert_purged(forum):
    assert forum.state() == ERASED
    assert forum.sexton.run("receipt", "user", 1, "--json").expect(0).changes == ERASED_COUNTS
    assert forum.db.value("SELECT count(*) FROM sexton_tombstone") == 1
    forum.sexton.run("audit", "--verify").expect(0)


def assert_restored(forum):
    assert forum.state() == forum.untouched
    assert forum.status() == "restored"
    assert forum.db.value("SELECT count(*) FROM sexton_claim") == 0


@sizes
def test_a_killed_purge_is_finished_and_counted_once(db, sexton, faulty, settings):
    forum = Forum(db, sexton, settings)
    for run in stopped(forum, faulty, PURGE):
        run.kill()
        sexton.run("purge", "--yes").expect(0)
        assert_purged(forum)


@sizes
def test_a_lost_commit_is_counted_once(db, sexton, faulty, settings):
    forum = Forum(db, sexton, settings)
    around_commits = lambda step: step.kind.startswith("commit") and step.writing  # noqa: E731
    for run in stopped(forum, faulty, PURGE, condition=around_commits):
        run.disconnect()
        assert run.finish().expect(0).changes == ERASED_COUNTS
        assert_purged(forum)


def test_killed_marking_is_finished_or_undone(db, sexton, faulty):
    forum = Forum(db, sexton)
    for number, run in enumerate(stopped(forum, faulty, ("erase", "user", 1, "--batch-size", 1))):
        run.kill()
        if number % 2:
            sexton.run("purge", "--yes").expect(0)
            assert db.query("SELECT id FROM posts WHERE gone = 0") == [(20,)]
        sexton.run("restore", "user", 1, "--yes").expect(0)
        assert_restored(forum)


@sizes
def test_a_killed_restore_is_finished(db, sexton, faulty, settings):
    forum = Forum(db, sexton, settings)
    erase = lambda: sexton.run("erase", "user", 1, "--yes").expect(0)  # noqa: E731
    for run in stopped(forum, faulty, ("restore", "user", 1), erase):
        run.kill()
        db.execute("UPDATE sexton_batch SET purge_at = changed_at")
        sexton.run("purge", "--yes").expect(0)
        assert_restored(forum)


def test_a_killed_agent_loses_no_request(db, sexton, faulty):
    forum = Forum(db, sexton, "agent: {lease: 200ms}", grace="0s")
    for run in stopped(forum, faulty, ("agent", "--once"), forum.ask):
        run.kill()
        sexton.run("agent", "--once").expect(0)
        assert_purged(forum)


@sizes
def test_a_restore_comes_wholly_before_a_purge_or_is_refused(db, sexton, faulty, settings):
    forum = Forum(db, sexton, settings)
    codes = []
    for run in stopped(forum, faulty, PURGE):
        codes.append(sexton.run("restore", "user", 1, "--yes").code)
        run.finish().expect(0)
        assert_restored(forum) if codes[-1] == 0 else assert_purged(forum)
    assert codes == sorted(codes)
    assert set(codes) == {0, 3}


def test_a_restore_in_the_middle_of_marking_leaves_no_mark(db, sexton, faulty):
    forum = Forum(db, sexton)
    for run in stopped(forum, faulty, ("erase", "user", 1, "--batch-size", 1)):
        sexton.run("restore", "user", 1, "--yes").expect(0)
        run.finish().expect(0)
        assert_restored(forum)


@sizes
def test_two_purges_share_one_deletion(db, sexton, faulty, settings):
    forum = Forum(db, sexton, settings)
    for run in stopped(forum, faulty, PURGE):
        sexton.run("purge", "--yes").expect(0)
        run.finish().expect(0)
        assert_purged(forum)


@sizes
def test_nothing_goes_once_a_hold_is_placed(db, sexton, faulty, settings):
    forum = Forum(db, sexton, settings)
    for run in stopped(forum, faulty, PURGE):
        held = sexton.run("hold", "add", "user", 1).code == 0
        comments = forum.state()["comments"]
        run.finish()
        sexton.run("purge", "--yes")
        assert forum.state()["comments"] == comments
        if held:
            sexton.run("hold", "release", "user", 1).expect(0)
        sexton.run("purge", "--yes").expect(0)
        assert_purged(forum)
