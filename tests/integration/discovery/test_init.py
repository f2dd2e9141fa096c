"""`sexton init`: what it guesses, and that its draft is safe and valid."""

import re
from urllib.parse import quote

import pytest

from program import contents

PROPOSAL = re.compile(r"^( *)# ", re.MULTILINE)


def create(db, *tables):
    for table in tables:
        db.execute(f"CREATE TABLE {table}")


def guesses(sexton, db):
    found = sexton.run("init", "--db", db.url, "--json").expect(0).json["guesses"]
    return {f"{each['from']} {each['to']} {each['confidence']}" for each in found}


def test_names(db, sexton):
    create(
        db,
        "users (id INT PRIMARY KEY, user_type VARCHAR(9), max_users INT)",
        "categories (id INT PRIMARY KEY, parent_id INT)",
        "people (id INT PRIMARY KEY)",
        "statuses (id INT PRIMARY KEY)",
        "shop_carts (id INT PRIMARY KEY)",
        "products (sku VARCHAR(9) PRIMARY KEY)",
        "orders (region INT, num INT, PRIMARY KEY (region, num))",
        "profiles (user_id INT PRIMARY KEY)",
        'a ("userId" INT, "CATEGORYID" INT, person_id INT, id_status INT, cart_id INT)',
        "b (sku VARCHAR(9), region INT, order_num INT, user2_id INT, last_category_id INT)",
        "c (created_by INT, stripe_user_id VARCHAR(9), user_id DATE, category INT, id INT)",
    )
    db.execute("CREATE VIEW v AS SELECT user_id FROM profiles")
    assert guesses(sexton, db) == {
        "categories(parent_id) categories(id) likely",
        "profiles(user_id) users(id) likely",
        "a(userId) users(id) likely",
        "a(CATEGORYID) categories(id) likely",
        "a(person_id) people(id) likely",
        "a(id_status) statuses(id) likely",
        "a(cart_id) shop_carts(id) likely",
        "b(sku) products(sku) likely",
        "b(region, order_num) orders(region, num) likely",
        "b(user2_id) users(id) likely",
        "b(last_category_id) categories(id) likely",
        "c(created_by) users(id) likely",
        "c(category) categories(id) possible",
    }


def test_values(db, sexton):
    create(
        db,
        "teams (id INT PRIMARY KEY)",
        "blobs (id VARCHAR(9) PRIMARY KEY)",
        "t (team INT, home_team_id VARCHAR(9), slack_team_id INT, team_id INT, pic_id VARCHAR(9))",
    )
    numbers = range(1, 31)
    db.execute_many("INSERT INTO teams VALUES (%s)", [(n,) for n in numbers])
    db.execute_many("INSERT INTO blobs VALUES (%s)", [(f"b{n}",) for n in numbers])
    rows = [(n, str(n), n + 900, n + 900, f"b{n}") for n in numbers]
    db.execute_many("INSERT INTO t VALUES (%s, %s, %s, %s, %s)", rows)
    assert guesses(sexton, db) == {
        "t(team) teams(id) likely",
        "t(home_team_id) teams(id) likely",
        "t(team_id) teams(id) possible",
        "t(pic_id) blobs(id) possible",
    }


def test_the_draft_does_nothing_until_it_is_accepted(db, sexton):
    create(
        db,
        "users (id INT PRIMARY KEY, deleted_at TIMESTAMP NULL)",
        "posts (id INT PRIMARY KEY, user_id INT, created_ms BIGINT)",
        "files (id INT PRIMARY KEY, owner_type VARCHAR(30), owner_id INT)",
        "bills (id INT PRIMARY KEY, user_id INT, FOREIGN KEY (user_id) REFERENCES users (id))",
    )
    db.execute("INSERT INTO users VALUES (1, NULL), (2, NULL)")
    db.execute("INSERT INTO posts VALUES (1, 1, 1500000000000), (2, 2, 4000000000000)")
    labels = [(1, "App\\Models\\Post", 1), (2, "User", 2), (3, "it's", 1)]
    db.execute_many("INSERT INTO files VALUES (%s, %s, %s)", labels)
    before = contents(db)
    sexton.run("init", "--db", db.url, "-o", "sexton.yaml").expect(0)
    assert contents(db) == before
    env = {"DATABASE_URL": db.url}
    assert "no retention policy" in sexton.run("retain", "--yes", env=env).expect(2).stderr

    file = sexton.folder / "sexton.yaml"
    assert "2 of 2 sampled values" in file.read_text()
    file.write_text(PROPOSAL.sub(r"\1", file.read_text()))
    assert 'holds "it\'s"' in sexton.run("check", env=env).expect(3).stdout
    db.execute("DELETE FROM files WHERE id = 3")
    sexton.run("check", env=env).expect(0)
    result = sexton.run("retain", "--yes", "--json", env=env).expect(0)
    assert result.changes == {("posts", "deleted"): 1, ("files", "deleted"): 1}
    sexton.run("install", "--yes", env=env).expect(0)
    erased = sexton.run("erase", "user", 1, "--yes", "--json", env=env).expect(0)
    assert erased.changes == {("users", "marked"): 1}
    assert "sexton_" not in sexton.run("init", "--db", db.url).expect(0).stdout


@pytest.mark.parametrize("name", ['it\'s "a", #b: {c}', "${HOME}.x", "two\nlines", "null", "größe"])
def test_each_proposal_is_valid_alone_whatever_the_names(db, sexton, name):
    def quoted(text):
        return '"' + text.replace('"', '""') + '"'

    create(
        db,
        f"{quoted(name)} (id INT PRIMARY KEY, is_deleted INT, {quoted(name + '_at')} DATE)",
        f"a ({quoted(name + '_id')} INT)",
        f"b ({quoted(name + '_id')} INT)",
        "users (name VARCHAR(9) UNIQUE)",
    )
    db.execute(f"INSERT INTO {quoted(name)} VALUES (1, 0, '2020-01-01')")
    draft = sexton.run("init", "--db", db.url).expect(0).stdout
    proposals = list(PROPOSAL.finditer(draft))
    assert len(proposals) >= 6, draft
    for each in proposals:
        accepted = draft[: each.start()] + each[1] + draft[each.end() :]
        (sexton.folder / "sexton.yaml").write_text(accepted)
        findings = sexton.run("check", "--db", db.url, "--json").json["findings"]
        assert {one["kind"] for one in findings if one["severity"] == "error"} <= {"gap"}, accepted


@pytest.mark.engines("postgres")
def test_schemas_and_partitions(db, sexton):
    db.execute("CREATE SCHEMA crm")
    create(
        db,
        "users (id INT PRIMARY KEY)",
        "crm.users (id INT PRIMARY KEY)",
        "crm.notes (user_id INT)",
        "orders (id INT, day DATE, user_id INT, PRIMARY KEY (id, day)) PARTITION BY RANGE (day)",
        "orders_all PARTITION OF orders DEFAULT",
        "lines (order_id INT, day DATE)",
    )
    assert guesses(sexton, db) == {
        "crm.notes(user_id) crm.users(id) likely",
        "orders(user_id) users(id) likely",
        "lines(order_id) orders(id) likely",
    }
    draft = sexton.run("init", "--db", db.url).stdout
    (sexton.folder / "sexton.yaml").write_text(PROPOSAL.sub(r"\1", draft))
    sexton.run("check", "--db", db.url).expect(0)


@pytest.mark.engines("postgres", "mysql")
def test_no_password_is_written(db, server, sexton):
    password = server.owner.password
    bare = db.url.replace(f":{password}@", "@")
    urls = [db.url, db.url.replace(password, password.replace("-", "%2D"))]
    if server.family == "postgres":
        urls += [
            f"{bare}?password={quote(password)}",
            f"{bare}?sslmode=disable&%70assword={password}",
        ]
    for url in urls:
        result = sexton.run("init", "--db", url, "--json").expect(0)
        assert "secret" not in str(result)
        assert "database: ${DATABASE_URL}" in result.json["config"]
    env = {"PGPASSWORD": password, "MYSQL_PWD": password}
    sexton.run("init", "--db", bare, "-o", "sexton.yaml", env=env).expect(0)
    sexton.run("graph", env=env).expect(0)


@pytest.mark.engines("postgres")
def test_a_table_that_cannot_be_read_is_guessed_by_name(db, server, sexton):
    create(db, "users (id INT PRIMARY KEY)", "posts (user_id INT)")
    result = sexton.run("init", "--db", db.url_for(server.create_role())).expect(0)
    assert "from: posts(user_id), to: users" in result.stdout
    assert "posts was not sampled" in result.stderr


@pytest.mark.engines("sqlite")
def test_it_never_overwrites(db, sexton):
    (sexton.folder / "mine").write_text("mine")
    (sexton.folder / "link").symlink_to("elsewhere")
    for name in ("mine", "link", ".", "absent/file"):
        sexton.run("init", "--db", db.url, "-o", name).expect(2)
    assert (sexton.folder / "mine").read_text() == "mine"
    assert not (sexton.folder / "elsewhere").exists()
    assert "no table" in sexton.run("init", "--db", db.url, "-o", "sexton.yaml").expect(0).stderr
    sexton.run("check").expect(0)


@pytest.mark.engines("sqlite")
def test_a_draft_stays_within_the_size_of_a_config(db, sexton):
    columns = ", ".join(f"{'x' * 500}{number}_user_id INT" for number in range(1900))
    create(db, "users (id INT PRIMARY KEY)", f"wide ({columns})")
    assert "left out" in sexton.run("init", "--db", db.url, "-o", "sexton.yaml").expect(0).stderr
    sexton.run("graph").expect(0)


def test_the_score_hides_the_foreign_keys(db, sexton):
    create(
        db,
        "users (id INT PRIMARY KEY)",
        "a (user_id INT, FOREIGN KEY (user_id) REFERENCES users (id))",
        "b (x INT, user_id INT, FOREIGN KEY (x) REFERENCES users (id))",
    )
    score = sexton.run("init", "--db", db.url, "--score", "--json").expect(0).json
    assert (score["missed"], score["extra"]) == (["b(x) -> users(id)"], ["b(user_id) -> users(id)"])
    assert score["precision"] == score["recall"] == 0.5


@pytest.mark.engines("sqlite")
def test_a_name_that_no_config_can_hold_is_only_noted(db, sexton):
    create(db, "users (id INT PRIMARY KEY)", '"a\x1b" (user_id INT)')
    draft = sexton.run("init", "--db", db.url).expect(0).stdout
    assert "## a?(user_id) cannot be linked" in draft
    (sexton.folder / "sexton.yaml").write_text(PROPOSAL.sub(r"\1", draft))
    sexton.run("graph").expect(0)


def test_values_outweigh_a_precedent_and_a_label(db, sexton):
    create(
        db,
        "users (id INT PRIMARY KEY)",
        "teams (id INT PRIMARY KEY)",
        "admins (id INT PRIMARY KEY)",
        "r (owner_id INT, FOREIGN KEY (owner_id) REFERENCES teams (id))",
        "docs (owner_id INT)",
        "blank (owner_id INT)",
        "z (user_id INT, user_type VARCHAR(9))",
        "notes (about_id INT, about_type VARCHAR(9))",
    )
    db.execute("INSERT INTO users VALUES (1), (2), (3), (4), (5)")
    db.execute("INSERT INTO teams VALUES (100)")
    db.execute("INSERT INTO docs SELECT id FROM users")
    db.execute("INSERT INTO z VALUES (1, 'admin'), (2, 'regular')")
    db.execute("INSERT INTO notes SELECT id, 'User' FROM users")
    db.execute("INSERT INTO notes SELECT id, 'Team' FROM users")
    assert guesses(sexton, db) == {
        "docs(owner_id) users(id) likely",
        "blank(owner_id) teams(id) possible",
        "z(user_id) users(id) likely",
        "notes(about_id) users(id) likely",
        "notes(about_id) teams(id) possible",
    }


def test_what_only_looks_like_a_mark_or_a_log(db, sexton):
    create(
        db,
        "commits (id INT PRIMARY KEY, removed INT)",
        "a (id INT PRIMARY KEY, deleted_at DATE DEFAULT '1970-01-01')",
        "b (id INT PRIMARY KEY, deleted_at DATE DEFAULT NULL)",
        "c (id INT PRIMARY KEY, deleted BOOLEAN DEFAULT FALSE)",
        "schema_migrations (version INT, created_at DATE)",
    )
    db.execute("INSERT INTO commits VALUES (1, 37)")
    db.execute("INSERT INTO schema_migrations VALUES (1, '2020-01-01')")
    draft = sexton.run("init", "--db", db.url).expect(0).stdout
    assert re.findall(r"(\w+): \{mark: \w", draft) == ["b", "c"]
    assert "schema_migrations" not in draft


@pytest.mark.engines("mysql")
def test_a_table_without_transactions_is_only_noted(db, sexton):
    create(db, "users (id INT PRIMARY KEY)", "logs (user_id INT) ENGINE = MyISAM")
    draft = sexton.run("init", "--db", db.url).expect(0).stdout
    assert "## logs(user_id) cannot be linked: logs has no transactions" in draft
