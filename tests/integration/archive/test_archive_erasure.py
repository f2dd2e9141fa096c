"""Erasure rewrites archive files safely, and no archive can exhaust memory."""

import gzip
import hashlib
import json
import shutil

import pytest

from stepping import SteppedRun, stopped_at_each

CONFIG = """
entities: {user: {table: users}}
links: [{from: orders(user_id), to: users}, {from: items(order_id), to: orders}]
tables:
  orders: {archive: {dir: cold, on_erase: remove}}
  items: {archive: {dir: colder, on_erase: remove}}
retention: [{name: old, table: orders, time: at, before: 2025-01-01}]
"""
OLD = "'2020-01-01 00:00:00'"
ERASE = ("erase", "user", 2, "--purge", "--yes")


def create_shop(db, sexton):
    """Each order and item says whose it is."""
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute(
        "CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, at TIMESTAMP NULL, whose VARCHAR(9))"
    )
    db.execute("CREATE TABLE items (id INT PRIMARY KEY, order_id INT, whose VARCHAR(9))")
    db.execute("INSERT INTO users VALUES (1), (2)")
    add_orders(db, {1: 1, 2: 2, 3: 2, 4: 1})
    sexton.configure(db.url, CONFIG)
    sexton.run("install", "--yes").expect(0)


def add_orders(db, users):
    for order, user in users.items():
        db.execute(f"INSERT INTO orders VALUES ({order}, {user}, {OLD}, 'user{user}')")
        db.execute(f"INSERT INTO items VALUES ({order}, {order}, 'user{user}')")


def retain(sexton):
    sexton.run("retain", "--yes", "--batch-size", 2).expect(0)


def rows_on_disk(sexton):
    """By whose they are, in files of any name."""
    text = b"".join(gzip.decompress(f.read_bytes()) for f in sexton.folder.glob("cold*/*/*.gz*"))
    return text.count(b"user1"), text.count(b"user2")


def assert_manifests_hold(sexton):
    for manifest in sexton.folder.glob("cold*/*/manifest.jsonl"):
        for line in map(json.loads, manifest.read_text().splitlines()):
            if "file" in line:
                data = (manifest.parent / line["file"]).read_bytes()
                assert hashlib.sha256(data).hexdigest() == line["sha256"]
                rows = sum(each["rows"] for each in line["tables"])
                assert (len(data), gzip.decompress(data).count(b"\n")) == (line["bytes"], rows)
    assert not list(sexton.folder.glob("cold*/*/*.rewrite"))


def status(db):
    return db.value("SELECT status FROM sexton_tombstone")


@pytest.mark.engines("sqlite")
def test_a_removal_that_is_killed_is_finished_later(db, sexton, faulty):
    create_shop(db, sexton)
    retain(sexton)
    for name in ("cold", "colder"):
        shutil.copytree(sexton.folder / name, sexton.folder / "saved" / name)

    def start():
        for name in ("cold", "colder"):
            shutil.rmtree(sexton.folder / name)
            shutil.copytree(sexton.folder / "saved" / name, sexton.folder / name)
        db.execute("DELETE FROM sexton_claim")
        db.execute("DELETE FROM sexton_batch")
        db.execute("DELETE FROM sexton_deletion")
        db.execute("INSERT OR IGNORE INTO users VALUES (2)")
        return SteppedRun(faulty, *ERASE[1:-1], command="erase")

    for run in stopped_at_each(lambda s: s.writing and s.kind in ("begin", "commit"), start):
        run.kill()
        for name in ("cold", "colder"):
            sexton.run("archive", "restore", name, "--dry-run").expect(0)
        sexton.run(*ERASE).expect(0)
        assert (status(db), rows_on_disk(sexton)) == ("purged", (4, 0))
        assert_manifests_hold(sexton)


@pytest.mark.engines("sqlite")
def test_a_rewrite_that_stopped_between_its_renames_is_read_and_finished(db, sexton):
    create_shop(db, sexton)
    retain(sexton)
    before = {file: file.read_bytes() for file in sexton.folder.glob("cold/*/*.gz")}
    sexton.run(*ERASE).expect(0)
    for file, data in before.items():
        file.rename(f"{file}.rewrite")
        file.write_bytes(data)
    result = sexton.run("archive", "restore", "cold", "--dry-run", "--json").expect(0)
    assert result.changes == {("orders", "restored"): 2}
    sexton.run(*ERASE).expect(0)
    assert rows_on_disk(sexton) == (4, 0)
    assert_manifests_hold(sexton)


@pytest.mark.engines("postgres")
def test_a_run_that_is_writing_goes_on_in_the_rewritten_folder(db, sexton, faulty):
    create_shop(db, sexton)
    run = SteppedRun(faulty, "--batch-size", 1)
    assert run.reach(lambda step: step.kind == "committed" and rows_on_disk(sexton)[1] > 0)
    sexton.run(*ERASE).expect(0)
    assert status(db) == "purged"
    run.finish().expect(0)
    assert rows_on_disk(sexton) == (4, 0)
    assert_manifests_hold(sexton)
    sexton.run("archive", "restore", "cold", "--yes").expect(0)
    assert db.value("SELECT count(*) FROM orders") == 2


@pytest.mark.engines("sqlite")
def test_the_partial_file_of_a_killed_run_is_emptied(db, sexton, faulty):
    create_shop(db, sexton)
    run = SteppedRun(faulty, "--batch-size", 10)
    assert run.reach(lambda _: rows_on_disk(sexton)[1] > 0)
    run.kill()
    assert list(sexton.folder.glob("cold/*/*.partial"))
    sexton.run(*ERASE).expect(0)
    assert rows_on_disk(sexton)[1] == 0


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize("harm", ["damaged", "missing"])
def test_an_archive_that_cannot_be_read_stops_the_purge_and_the_receipt(db, sexton, harm):
    create_shop(db, sexton)
    sexton.configure(db.url, CONFIG.replace("time: at", "time: at, every: 1h"))
    sexton.run("agent", "--once").expect(0)
    folder, saved = sexton.folder / "cold", sexton.folder / "saved"

    def spoil():
        folder.rename(saved)
        if harm == "damaged":
            shutil.copytree(saved, folder)
            for file in folder.glob("*/*.gz"):
                file.write_bytes(b"x")

    spoil()
    assert harm in sexton.run(*ERASE).expect(3).stderr
    assert status(db) == "confirmed"
    shutil.rmtree(folder, ignore_errors=True)
    saved.rename(folder)
    sexton.run("purge", "--yes").expect(0)
    assert (status(db), rows_on_disk(sexton)) == ("purged", (4, 0))
    assert sexton.run("receipt", "user", 2, "--json").expect(0).json["verified"]
    spoil()
    receipt = sexton.run("receipt", "user", 2, "--json").expect(3).json
    assert not receipt["verified"]
    assert "cold" in receipt["not_checked"][0]


@pytest.mark.engines("sqlite")
def test_a_folder_that_was_never_written_holds_no_purge_up(db, sexton):
    create_shop(db, sexton)
    sexton.run(*ERASE).expect(0)
    assert rows_on_disk(sexton) == (0, 0)
    assert sexton.run("receipt", "user", 2, "--json").expect(0).json["verified"]


@pytest.mark.engines("postgres")
def test_there_is_no_receipt_where_row_security_hides_rows(db, sexton):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("CREATE TABLE bills (user_id INT)")
    db.execute("INSERT INTO users VALUES (2)")
    links = "links: [{from: bills(user_id), to: users, on_delete: keep}]"
    sexton.configure(db.url, "entities: {user: {table: users}}\n" + links)
    sexton.run("install", "--yes").expect(0)
    sexton.run(*ERASE).expect(0)
    db.execute("ALTER TABLE bills ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    assert "nothing left" not in sexton.run("receipt", "user", 2).expect(2).stdout


@pytest.mark.engines("sqlite")
def test_a_rolled_back_batch_does_not_revive_what_the_application_deleted(db, sexton, faulty):
    create_shop(db, sexton)
    run = SteppedRun(faulty, "--batch-size", 10)
    assert run.reach(lambda step: step.kind == "commit" and rows_on_disk(sexton)[0] > 0)
    run.kill()
    db.execute("DELETE FROM orders WHERE id = 1")
    restore = ("archive", "restore", "cold", "--yes", "--json")
    assert sexton.run(*restore).expect(0).json["tables"]["orders"]["in_doubt"] == 1
    assert db.value("SELECT count(*) FROM orders") == 3
    assert sexton.run(*restore, "--include-in-doubt").changes == {("orders", "restored"): 1}


def replace_first_batch(sexton, data):
    manifest = next(sexton.folder.glob("cold/*/manifest.jsonl"))
    file = manifest.parent / "000001.jsonl.gz"
    old = hashlib.sha256(file.read_bytes()).hexdigest()
    file.write_bytes(data)
    manifest.write_text(manifest.read_text().replace(old, hashlib.sha256(data).hexdigest()))


def add_to_manifest(sexton, text=None, size=None):
    with next(sexton.folder.glob("cold/*/manifest.jsonl")).open("a") as manifest:
        if text:
            manifest.write(text + "\n")
        if size:
            manifest.truncate(size)


def line_in_a_batch(text):
    return lambda sexton: replace_first_batch(sexton, gzip.compress(text + b"\n"))


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda s: replace_first_batch(s, gzip.compress(b"a" * 2**20) * 2500), "limit of 256 MiB"),
        (line_in_a_batch(b"[" * 100_000), "limit of 5 levels"),
        (line_in_a_batch(b"[" + b"0," * 100_000), "names and values"),
        (line_in_a_batch(b'{"row": "private'), "is not a row of orders"),
        (lambda s: add_to_manifest(s, size=3 * 2**30), "limit of 256 MiB"),
        (lambda s: add_to_manifest(s, "a" * 5 * 2**20), "limit of 4 MiB"),
        (lambda s: add_to_manifest(s, "[" * 100_000), "limit of 5 levels"),
    ],
    ids=["line", "nesting", "values", "content", "manifest", "manifest line", "manifest nesting"],
)
def test_an_oversized_archive_is_refused_with_its_limit(db, sexton, harm, said):
    create_shop(db, sexton)
    retain(sexton)
    harm(sexton)
    error = sexton.run("archive", "restore", "cold", "--yes").expect(1).stderr
    assert said in error
    assert "private" not in error


@pytest.mark.engines("sqlite")
def test_a_row_that_could_not_be_read_back_is_not_deleted(db, sexton):
    create_shop(db, sexton)
    db.execute("UPDATE orders SET whose = zeroblob(257 * 1024 * 1024) WHERE id = 1")
    assert "limit of 256 MiB" in sexton.run("retain", "--yes").expect(1).stderr
    assert db.value("SELECT count(*) FROM orders WHERE id = 1") == 1
