"""Which rows an export holds, on every engine."""

import pytest

from program import contents
from stepping import SteppedRun

OLD = "'2020-01-01 00:00:00'"
NEW = "'2030-01-01 00:00:00'"
USER = "entities: {user: {table: users}}\n"


def set_up(db, sexton, config, **tables):
    """Each table is given as its columns after `id`, and its rows. Users 1 to 3 come free."""
    for name, (columns, rows) in {"users": ("n INT", "(1, 0), (2, 0), (3, 0)"), **tables}.items():
        db.execute(f"CREATE TABLE {name} (id INT PRIMARY KEY, {columns})")
        if rows:
            db.execute(f"INSERT INTO {name} VALUES {rows}")
    sexton.configure(db.url, config)


def ids(tables):
    return {name: sorted(row["id"] for row in rows) for name, rows in tables.items() if rows}


def exported(sexton, *arguments):
    return ids(sexton.run("export", "user", *arguments).expect(0).json["tables"])


def test_other_peoples_rows_are_left_out(db, sexton):
    links = """links:
  - {from: users(inviter), to: users, on_delete: nullify}
  - {from: posts(author), to: users}
  - {from: posts(editor), to: users, on_delete: nullify}
  - {from: replies(post), to: posts}
  - {from: replies(parent), to: replies}
  - {from: replies(author), to: users, on_delete: nullify}
  - {from: uploads(reply), to: replies}
  - {from: profiles(id), to: users}
  - {from: likes(profile), to: profiles}
  - {from: likes(post), to: posts}
  - {from: messages(sender), to: users}
  - {from: messages(recipient), to: users}
  - {from: invoices(payer), to: users, on_delete: keep}
  - {from: items(invoice), to: invoices}
  - {from: teams(founder), to: users, on_delete: nullify}
  - {from: projects(team), to: teams}
  - {from: notes(about), to: users, when: "kind = 'user'"}
  - {from: notes(post), to: posts}
"""
    set_up(
        db,
        sexton,
        USER + links,
        users=("inviter INT", "(1, NULL), (2, 1)"),
        posts=("author INT, editor INT", "(1, 1, 2), (2, 2, 1), (3, NULL, 1)"),
        replies=(
            "post INT, parent INT, author INT",
            "(1, 1, NULL, 2), (2, 1, 1, 1), (3, 2, NULL, 1), (4, 1, NULL, NULL),"
            " (5, NULL, 4, NULL)",
        ),
        uploads=("reply INT", "(1, 1), (2, 2), (3, 5)"),
        profiles=("n INT", "(1, 0), (2, 0)"),
        likes=("profile INT NOT NULL, post INT", "(1, 1, 2), (2, 2, 1)"),
        messages=("sender INT, recipient INT", "(1, 1, 2), (2, 2, 1), (3, 1, 1), (4, NULL, 1)"),
        invoices=("payer INT", "(1, 1), (2, 2)"),
        items=("invoice INT", "(1, 1), (2, 2)"),
        teams=("founder INT", "(1, 1)"),
        projects=("team INT", "(1, 1)"),
        notes=(
            "about INT, kind VARCHAR(9), post INT",
            "(1, 1, 'user', 2), (2, 1, 'team', 2), (3, 2, 'user', 1), (4, 2, 'team', 1)",
        ),
    )
    before = contents(db)
    assert exported(sexton, 1) == {
        "users": [1],
        "posts": [1, 3],
        "replies": [2, 3, 4, 5],
        "uploads": [2, 3],
        "profiles": [1],
        "likes": [1],
        "messages": [1, 2, 3, 4],
        "invoices": [1],
        "items": [1],
        "teams": [1],
        "notes": [1, 4],
    }
    assert contents(db) == before
    sexton.run("export", "user", 9).expect(3)


def test_a_row_that_two_ways_reach_comes_once_and_identical_rows_stay(db, sexton):
    links = """links:
  - {from: pages(owner), to: users}
  - {from: edges(source), to: pages}
  - {from: edges(target), to: pages}
"""
    set_up(db, sexton, USER + links, pages=("owner INT", "(1, 1), (2, 1), (3, 2)"))
    db.execute("CREATE TABLE edges (id INT, source INT, target INT)")
    db.execute("INSERT INTO edges VALUES (1, 1, 2), (1, 1, 2), (2, 3, 1), (3, 3, 3)")
    assert exported(sexton, 1)["edges"] == [1, 1, 2]


def test_a_shared_row_is_exported_only_if_nobody_else_uses_it(db, sexton):
    links = """links:
  - {from: users(home), to: homes, on_delete: keep, collect: true}
  - {from: rooms(home), to: homes}
"""
    set_up(
        db,
        sexton,
        USER + links,
        users=("home INT", "(1, 1), (2, 2), (3, 2)"),
        homes=("n INT", "(1, 0), (2, 0)"),
        rooms=("home INT", "(1, 1), (2, 2)"),
    )
    assert exported(sexton, 1) == {"users": [1], "homes": [1], "rooms": [1]}
    assert exported(sexton, 2) == {"users": [2]}


def test_a_name_that_two_users_have_is_refused(db, sexton):
    set_up(
        db,
        sexton,
        USER + "links: [{from: posts(author), to: users(name)}]",
        users=("name VARCHAR(9)", "(1, 'ada'), (2, 'bob'), (3, 'bob')"),
        posts=("author VARCHAR(9)", "(1, 'ada'), (2, 'bob')"),
    )
    assert exported(sexton, 1) == {"users": [1], "posts": [1]}
    assert "someone else's" in sexton.run("export", "user", 2).expect(3).stderr


def test_a_label_leaves_out_other_tenants_rows(db, sexton):
    set_up(
        db,
        sexton,
        USER + "links: [{from: posts(author), to: users}, {from: tags(post), to: posts}]",
        posts=("author INT, tenant_id VARCHAR(9)", "(1, 1, 'a'), (2, 1, 'b'), (3, 1, NULL)"),
        tags=("post INT", "(1, 1), (2, 2)"),
    )
    assert exported(sexton, 1, "--tenant", "a") == {"users": [1], "posts": [1, 3], "tags": [1]}


@pytest.mark.parametrize("action", ["keep", "redact, set: {n: null}"])
def test_what_an_erasure_kept_is_not_given_to_a_newcomer(db, sexton, action):
    links = f"guards: false\nlinks: [{{from: bills(payer), to: users, on_delete: {action}}}]"
    set_up(db, sexton, USER + links, bills=("payer INT, n INT", "(1, 1, 0)"))
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", 1, "--purge", "--yes").expect(0)
    assert exported(sexton, 1) == {"bills": [1]}
    db.execute("INSERT INTO users VALUES (1, 0)")
    assert exported(sexton, 1) == {"users": [1]}


@pytest.mark.parametrize("archives", ["folder", "history"])
def test_archived_rows_are_exported_apart(db, sexton, archives):
    tables = {
        "posts": ("author INT, at TIMESTAMP NULL", f"(1, 1, {OLD}), (2, 2, {OLD}), (3, 1, {NEW})"),
        "replies": (
            "post INT, author INT, token VARCHAR(9)",
            "(1, 1, 2, 's'), (2, 1, NULL, 's'), (3, 2, 1, 's'), (4, 2, NULL, 's')",
        ),
    }
    where = dict.fromkeys(tables, "dir: archive/")
    if archives == "history":
        where = {name: f"table: old_{name}" for name in tables}
        tables |= {f"old_{name}": (columns, "") for name, (columns, _) in tables.items()}
    config = f"""{USER}
links:
  - {{from: posts(author), to: users}}
  - {{from: replies(post), to: posts}}
  - {{from: replies(author), to: users}}
tables:
  posts: {{archive: {{{where["posts"]}, on_erase: remove}}}}
  replies: {{archive: {{{where["replies"]}, on_erase: remove}}}}
retention: [{{name: old, table: posts, time: at, before: 2025-01-01}}]
export: {{secret: [replies(token)]}}
"""
    set_up(db, sexton, config, **tables)
    sexton.run("retain", "--yes").expect(0)
    result = sexton.run("export", "user", 1).expect(0).json
    assert ids(result["tables"]) == {"users": [1], "posts": [3]}
    assert ids(result["archived"]) == {"posts": [1], "replies": [2, 3]}
    assert {"id": 3, "post": 2, "author": 1} in result["archived"]["replies"]


@pytest.mark.engines("postgres")
def test_partitions_and_inheriting_tables(db, sexton):
    links = "links: [{from: logs(who), to: users}, {from: things(who), to: users}]"
    set_up(db, sexton, USER + links, things=("who INT", "(1, 1)"))
    db.execute("CREATE TABLE cars (plate TEXT) INHERITS (things)")
    db.execute("CREATE TABLE logs (id INT, who INT) PARTITION BY RANGE (id)")
    db.execute("CREATE TABLE logs_all PARTITION OF logs DEFAULT")
    db.execute("INSERT INTO cars VALUES (2, 1, 'X'); INSERT INTO logs VALUES (1, 1), (2, 2)")
    tables = sexton.run("export", "user", 1).expect(0).json["tables"]
    assert ids(tables) == {"users": [1], "things": [1], "cars": [2], "logs": [1]}
    assert tables["cars"][0]["plate"] == "X"


@pytest.mark.engines("postgres", "mysql")
def test_every_table_is_read_at_one_moment(db, sexton, faulty):
    links = "links: [{from: posts(author), to: users}, {from: tags(post), to: posts}]"
    set_up(db, sexton, USER + links, posts=("author INT", "(1, 1)"), tags=("post INT", "(1, 1)"))
    run = SteppedRun(faulty, "user", 1, command="export")
    assert run.reach(lambda step: step.sql.startswith('SELECT "id", "post"'))
    db.execute("DELETE FROM tags")
    db.execute("INSERT INTO tags VALUES (2, 1)")
    assert ids(run.finish().expect(0).json["tables"])["tags"] == [1]


@pytest.mark.engines("sqlite")
def test_each_service_gives_its_part_and_names_the_others(fleet):
    users, orders = fleet.users(), fleet.orders()
    fleet.shipping()
    fleet.settle()
    owned = users.run("export", "user", 1).json
    assert (ids(owned["tables"]), owned["services"]) == ({"users": [1]}, {"orders": ["user"]})
    part = orders.run("export", "user", 1).json
    assert ids(part["tables"]) == {"orders": orders.ids("orders", "user_id = 1")}
    assert part["services"] == {"users": ["user"], "shipping": ["order"]}
    assert "owns it" in orders.run("export", "user", "--by", "id", 1, code=2).stderr


def test_ids_inside_values_lead_to_rows_and_name_their_owners(db, sexton):
    links = """links:
  - {from: posts(author), to: users}
  - {from: jobs(args), to: users, path: $.user}
  - {from: jobs(post), to: posts}
  - {from: chats(members), to: users, path: "$[*]", on_delete: remove}
  - {from: store(label), to: users, prefix: "home::"}
"""
    set_up(
        db,
        sexton,
        USER + links,
        posts=("author INT", "(1, 1)"),
        jobs=(
            "args TEXT, post INT",
            """(1, '{"user": 1}', NULL), (2, '{"user": 2}', 1), (3, '{}', 1), (4, '{', NULL)""",
        ),
        chats=("members TEXT", "(1, '[1, 2, 1]'), (2, '[2, 11]')"),
        store=("label VARCHAR(20)", "(1, 'home::1'), (2, 'home::11')"),
    )
    result = sexton.run("export", "user", 1).expect(0).json
    expected = {"users": [1], "posts": [1], "jobs": [1, 3], "chats": [1], "store": [1]}
    assert ids(result["tables"]) == expected
    assert "jobs.args that are not valid JSON" in result["warnings"][0]


@pytest.mark.engines("sqlite")
def test_a_row_that_erasure_has_redacted_is_still_the_same_persons(db, sexton):
    config = """entities: {user: {table: users, redact: {n: null}}}
links: [{from: bills(payer), to: users, on_delete: keep}]"""
    set_up(db, sexton, config, bills=("payer INT", "(1, 1)"))
    sexton.run("install", "--yes").expect(0)
    sexton.run("erase", "user", 1, "--purge", "--yes").expect(0)
    assert exported(sexton, 1) == {"users": [1], "bills": [1]}
    sexton.configure(db.url, config.replace("n: null", "n: 9"))
    sexton.run("install", "--yes").expect(0)
    assert exported(sexton, 1) == {"users": [1], "bills": [1]}
