"""Targets, where an erasure or a policy redacts a row that stays."""

import pytest

from blog import Blog, heard, hook
from servers.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


def test_an_entity_whose_row_stays_is_purged_at_its_targets(db, sexton, receiver):
    avatars = sexton.folder / "avatars"
    avatars.mkdir()
    for user in (1, 2):
        (avatars / f"{user}.png").write_text("a face")
    files = "{name: avatars, entity: user, folder: avatars, keys: ['{id}.png']}"
    blog = Blog(db, sexton, hook(receiver, "crm", "entity: user"), files, user="redact: {email: x}")

    blog.run("erase", "user", 1, "--purge")

    assert db.value("SELECT email FROM users WHERE id = 1") == "x"
    assert [file.name for file in avatars.iterdir()] == ["2.png"]
    assert not any("keyReused" in call.event for call in receiver.calls)
    assert heard(receiver) == ["Purged users 1"]
    assert blog.run("receipt", "user", 1).json["verified"]


def test_a_policy_that_redacts_a_column_deletes_its_file(db, sexton):
    db.execute("CREATE TABLE scans (id INT PRIMARY KEY, file VARCHAR(9), taken DATE)")
    db.execute("INSERT INTO scans VALUES (1, 'a', '2020-01-01'), (2, 'b', '2025-06-01')")
    folder = sexton.folder / "scans"
    folder.mkdir()
    for name in "ab":
        (folder / name).write_text("a passport")
    sexton.configure(
        db.url,
        "retention: [{name: old, table: scans, time: taken, before: 2025-01-01, set: {file: null}}]"
        "\ntargets: [{name: scans, table: scans, folder: scans, keys: ['{file}']}]",
    )
    sexton.run("install", "--yes").expect(0)

    sexton.run("retain", "--yes").expect(0)

    assert [file.name for file in folder.iterdir()] == ["b"]
