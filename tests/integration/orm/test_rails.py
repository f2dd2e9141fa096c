"""integrations/rails, in a small Rails application."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from program import ROOT, TIMEOUT_S
from servers import DatabaseError

GEM = ROOT / "integrations/rails"
TYPED = "Sexton::Document,Sexton::Association,Sexton::ForeignKeys,Sexton::Tree,Sexton::Program"


@pytest.fixture
def rails(db, sexton):
    """Runs steps, and returns what they printed. With `typed`, RBS checks calls into the gem."""
    shutil.copytree(Path(__file__).parent / "rails_site", sexton.folder, dirs_exist_ok=True)
    environment = {
        "PATH": os.environ["PATH"],
        "RAILS_ENV": "test",
        "SITE_DATABASE": db.url.replace("sqlite:", "sqlite3:").replace("mysql:", "mysql2:"),
        "SITE_SEXTON": str(sexton.path),
        "RBS_TEST_TARGET": TYPED,
        "RBS_TEST_OPT": f"-I {GEM / 'sig'}",
        "RBS_TEST_LOGLEVEL": "error",
    }

    def run(*steps, typed=False):
        options = ["-r", "rbs/test/setup"] if typed else []
        command = ["ruby", *options, "-I", GEM / "lib", "steps.rb", *steps]
        done = subprocess.run(
            command,
            cwd=sexton.folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def result(output):
    return json.loads(output.splitlines()[-1])


def test_an_application_from_its_first_config_through_a_migration_to_a_receipt(db, sexton, rails):
    def run(*arguments):
        return sexton.run(*arguments, "-c", "config/sexton.yaml", env={"DATABASE_URL": db.url})

    setup = ["db:migrate", "populate", "sexton:config User", "configure", "db:migrate"]
    output = rails(*setup, "rows_after_destroy 2", typed=True)
    assert (sexton.folder / "config/sexton.yaml").read_text() in output
    assert 'user: {table: users, grace: "14d"}' in output
    assert "User.visits has no link: its scope depends on the record" in output
    assert "User has destroy callbacks" in output
    assert "Post has destroy callbacks" not in output
    run("check").expect(0)
    assert "invoices" in run("erase", "user", 3, "--dry-run").expect(3).stderr
    run("erase", "user", 2, "--purge", "--yes").expect(0)
    assert result(rails("rows")) == result(output)

    run("erase", "user", 1, "--yes").expect(0)
    shutil.copytree(sexton.folder / "later", sexton.folder / "db/migrate", dirs_exist_ok=True)
    for file in (sexton.folder / "models.rb", sexton.folder / "config/sexton.yaml"):
        file.write_text(file.read_text().replace("editor_id", "reviser_id"))
    assert result(rails("db:migrate", "db:schema:dump", "write_as 1")) == "refused"
    assert "sexton_" not in (sexton.folder / "db/schema.rb").read_text()
    expected = result(rails("write_as 3", "rows_after_destroy 1"))
    run("erase", "user", 1, "--purge", "--yes").expect(0)
    assert run("receipt", "user", 1, "--json").expect(0).json["verified"]
    assert result(rails("rows")) == expected

    assert result(rails("db:truncate_all", "load_fixtures", "write_as 1")) == "accepted"
    run("erase", "user", 1, "--purge", "--yes").expect(0)
    rails("load_fixtures")
    assert db.query("SELECT id FROM users") == [(1,)]


@pytest.mark.engines("sqlite")
def test_a_database_loaded_from_the_schema_has_guards(db, sexton, rails):
    rails("db:migrate", "configure", "db:migrate", "db:schema:dump")
    sexton.run("uninstall", "--db", db.url, "--yes").expect(0)
    rails("db:schema:load", "load_fixtures")
    db.execute("INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', '1')")
    with pytest.raises(DatabaseError, match="user is deleted"):
        db.execute("INSERT INTO posts (user_id) VALUES (1)")


@pytest.mark.engines("sqlite")
def test_fixtures_forget_holds_and_a_migration_leaves_an_operators_guards_off(db, sexton, rails):
    def run(*arguments):
        return sexton.run(*arguments, "-c", "config/sexton.yaml", env={"DATABASE_URL": db.url})

    rails("db:migrate", "configure", "db:migrate", "load_fixtures")
    run("hold", "add", "user", 1).expect(0)
    run("guards", "off").expect(0)
    rails("db:migrate", "load_fixtures")
    assert db.value("SELECT count(*) FROM sexton_hold") == 0
    assert "guards are off" in run("status").stdout
