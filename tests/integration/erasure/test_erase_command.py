"""Lists of IDs, undoing a whole command, the printed install, and trees at full size."""

import re

import pytest

from forum import Forum
from program import finish
from scripts import play_script
from watching import log_of

LISTS = {
    "plain": (b"1\n3\n", None),
    "untidy": (b'\xef\xbb\xbf 1 ,,\r\n\r\n"003"\r\n1\r\n,,\r\n', None),
    "commas": (b'Name,User ID\n"Smith, A\nB",1\nc,3\n', "user id"),
    "titled": (
        b"Closed accounts;;\n;;\nNom;user_id;\nZo\xe9, jr;1;\n;;\nNom;user_id;\nc;3;\n",
        "User ID",
    ),
    "quotes": (b'name,id\n "a "",b" , "1" \n5" nail,3\n"x "y" z,",3\n"",1', "id"),
    "empty cells": (b'a\tb\tid\n\t\t1\n"x"\t\t3\n', "id"),
    "unicode": ('id\tname\r\n="1"\ta\r\n3\xa0\tc\r\n'.encode("utf-16"), "ID"),
}
BAD_LISTS = {
    "header": (b"id\n1\n", None, "ids.csv:1: .*--id-column"),
    "rounded": (b"id\n1\n1.2E+11\n", "id", "ids.csv:3: .*whole number"),
    "total": (b"name,id\na,1\nTotal,\n", "id", "ids.csv:3: .*empty"),
    "shifted": (b"name,id\na,2,1\n", "id", "ids.csv:2: .*more cells"),
    "after two lines": (b'id,name\n1,"a\nb"\n\nx,c\n', "id", "ids.csv:5: .*whole number"),
    "twice": (b"id,ID\n1,2\n", "id", "two columns"),
    "absent": (b"a,b\n1,2\n", "id", "heading"),
    "open quote": (b'id,name\n1,"a\n3,c\n', "id", "never closed"),
    "empty": (b"\n\n", None, "no ID"),
    "workbook": (b"PK\x03\x04\x00", "id", "not a text file"),
}


@pytest.fixture
def users(db, sexton):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("INSERT INTO users VALUES (1), (2), (3)")
    sexton.configure(db.url, "entities: {user: {table: users}}")
    sexton.run("install", "--yes").expect(0)
    return lambda: sorted(int(n) for (n,) in db.query("SELECT entity_id FROM sexton_deleted"))


def erase_from(sexton, text, column):
    (sexton.folder / "ids.csv").write_bytes(text)
    options = ["--id-column", column] if column else []
    return sexton.run("erase", "user", "--ids-from", "ids.csv", *options, "--yes")


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize("name", LISTS)
def test_a_list_as_people_save_it(sexton, users, name):
    erase_from(sexton, *LISTS[name]).expect(0)
    assert users() == [1, 3]


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize("name", BAD_LISTS)
def test_a_list_in_doubt_erases_nothing(sexton, users, name):
    text, column, message = BAD_LISTS[name]
    assert re.search(message, erase_from(sexton, text, column).expect(2).stderr, re.DOTALL)
    assert users() == []


def test_a_command_from_stdin_is_undone_whole(sexton, users):
    sexton.run("erase", "user", 2, "--yes").expect(0)
    process = sexton.start("erase", "user", "--ids-from", "-", "--yes", "--json")
    process.stdin.write("1\n2\n3\n")
    request = finish(process).expect(0).json["request_id"]
    assert users() == [1, 2, 3]
    sexton.run("restore", "--request", request, "--yes").expect(0)
    assert users() == [2]
    sexton.run("restore", "--request", "none", "--yes").expect(3)


def test_the_printed_install_does_the_same_and_can_run_twice(db, sexton):
    forum = Forum(db, sexton)
    sexton.run("uninstall", "--yes").expect(0)
    assert len(db.tables()) == len(forum.untouched)
    script = sexton.run("install", "--print").expect(0).stdout
    assert len(db.tables()) == len(forum.untouched)
    play_script(db, script)
    play_script(db, script)
    assert sexton.run("install", "--json").expect(0).json["changes"] == []
    sexton.run("erase", "user", 1, "--purge", "--yes").expect(0)


@pytest.mark.engines("postgres", "mysql")
def test_install_gives_way_to_the_application(db, sexton, users):
    sexton.run("uninstall", "--yes").expect(0)
    with db.connect() as writer:
        writer.execute("BEGIN")
        writer.execute("INSERT INTO users VALUES (4)")
        install = sexton.start("install", "--yes", "--verbose")
        log_of(install).expect("trying again")
        db.execute("INSERT INTO users VALUES (5)")
        writer.execute("COMMIT")
    finish(install).expect(0)


def test_a_deep_chain_and_a_wide_parent_go_in_bounded_batches(db, sexton):
    """Both are past what one query of the survey reads, or one transaction follows."""
    depth, width, ceiling = 3000, 60_000, 20_000
    db.execute(
        "CREATE TABLE node (id INT PRIMARY KEY, up INT, gone INT,"
        " FOREIGN KEY (up) REFERENCES node (id))"
    )
    db.execute("CREATE INDEX node_up ON node (up)")
    db.execute("CREATE TABLE digit (n INT)")
    db.execute_many("INSERT INTO digit VALUES (%s)", [(n,) for n in range(300)])
    db.execute("INSERT INTO node VALUES (0, NULL, 0), (-1, NULL, 0)")
    db.execute(
        f"INSERT INTO node SELECT n, CASE WHEN n > {depth} THEN 0 ELSE n - 1 END, 0 FROM"
        " (SELECT a.n * 300 + b.n + 1 AS n FROM digit a, digit b) numbers"
        f" WHERE n <= {depth + width} ORDER BY n"
    )
    sexton.configure(
        db.url,
        "entities: {node: {table: node}}\ntables: {node: {mark: gone}}\n"
        f"links: [{{from: node(up), to: node}}]\nbatch: {{max_tree: {ceiling}}}",
    )
    sexton.run("install", "--yes").expect(0)
    rows = 1 + depth + width
    assert sexton.run("erase", "node", 0, "--yes", "--json").expect(0).changes == {
        ("node", "marked"): rows
    }
    result = sexton.run(
        "erase", "node", 0, "--purge", "--wait", "--yes", "--json", "--verbose"
    ).expect(0)
    assert result.changes == {("node", "deleted"): rows}
    assert max(map(int, re.findall(r"(\d+) rows in \d+ ms", result.stderr))) <= ceiling
    assert db.query("SELECT id FROM node") == [(-1,)]
