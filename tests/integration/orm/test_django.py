"""integrations/django, in a site that is made of real apps from PyPI."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from program import ROOT, TIMEOUT_S

BADGE = """
class Badge(models.Model):
    user = models.ForeignKey(User, models.CASCADE)
"""

DATA_MIGRATION = """
from django.db import migrations

def forwards(apps, schema_editor):
    for user in apps.get_model("auth", "User").objects.all():
        user.first_name = user.username.title()
        user.save()
        apps.get_model("blog", "Badge").objects.create(user=user)
    apps.get_model("auth", "User").objects.update(email="")

class Migration(migrations.Migration):
    dependencies = [("blog", "0002_release"), ("auth", "__latest__")]
    operations = [migrations.RunPython(forwards)]
"""

# Each release is some edits of the models, as old and new text. SQLite rebuilds a table for most.
SUMMARY = '    summary = models.CharField(max_length=20, default="")\n'
RELEASES = {
    "add a column and a table, and widen a column under a live view": [
        (SUMMARY, SUMMARY + "    stars = models.IntegerField(default=0)\n"),
        ("max_length=8", "max_length=80"),
        ("\nclass Draft(", BADGE + "\n\nclass Draft("),
    ],
    "update all users, and rename a column and a linked column": [
        ("    title = ", "    heading = "),
        ("Post(models.Model):\n    author", "Post(models.Model):\n    writer"),
    ],
    "drop a column, a linked column and a table": [
        (SUMMARY, ""),
        (
            '    editor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")\n',
            "",
        ),
        ("class Draft(models.Model):\n    author = models.ForeignKey(User, models.CASCADE)\n", ""),
    ],
    "rename a table that has dependents, and a model": [
        ('"object_pk")\n', '"object_pk")\n\n    class Meta:\n        db_table = "articles"\n'),
        ("class Badge(", "class Medal("),
    ],
}


@pytest.fixture(scope="session")
def installed_app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, *offline, "--target", folder, ROOT / "integrations/django"], check=True)
    return folder


class Site:
    """A copy of django_site, in the folder where `sexton` runs."""

    def __init__(self, db, sexton, installed_app):
        self._sexton = sexton
        self.folder = sexton.folder
        self._url = db.url
        self._environment = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(installed_app),
            "PYTHONDONTWRITEBYTECODE": "1",
            "SITE_DATABASE": db.url,
            "SITE_SEXTON": str(sexton.path),
        }
        shutil.copytree(Path(__file__).parent / "django_site", self.folder, dirs_exist_ok=True)

    def manage(self, *arguments, code=0):
        done = subprocess.run(
            [sys.executable, "manage.py", *arguments],
            cwd=self.folder,
            env=self._environment,
            input="y\n" * 9,  # `makemigrations` asks whether each change is a renaming.
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def steps(self, *steps):
        """Returns the last step's result."""
        return json.loads(self.manage("steps", *steps).stdout.splitlines()[-1])[-1]

    def edit_models(self, edits):
        file = self.folder / "blog/models.py"
        for old, new in edits:
            assert file.read_text().count(old) == 1, old
            file.write_text(file.read_text().replace(old, new))

    def sexton(self, *arguments):
        return self._sexton.run(*arguments, env={"DATABASE_URL": self._url})


@pytest.fixture
def site(db, sexton, installed_app):
    return Site(db, sexton, installed_app)


def test_a_site_from_its_first_config_through_migrations_to_a_receipt(db, site):
    setup = ["makemigrations blog", "migrate", "populate", "configure", "migrate"]
    expected = site.steps(*setup, "rows_after_delete 2")
    site.sexton("check").expect(0)
    assert "blog_invoice" in site.sexton("erase", "user", 3, "--dry-run").expect(3).stderr
    site.sexton("erase", "user", 2, "--purge", "--yes").expect(0)
    site.sexton("erase", "user", 1, "--dry-run").expect(0)
    assert site.steps("rows") == expected

    site.sexton("erase", "user", 1, "--yes").expect(0)
    assert not db.value("SELECT is_active FROM auth_user WHERE id = 1")
    assert db.query("SELECT user_id FROM authtoken_token") == [(3,)]
    for name, edits in RELEASES.items():
        site.edit_models(edits)
        if name.startswith("update all users"):
            (site.folder / "blog/migrations/0003_data.py").write_text(DATA_MIGRATION)
        deploy = ["makemigrations blog --name release", "configure", "migrate"]
        assert site.steps(*deploy, "write_as_living_user", "status_of_new_post 1") == 410, name
        assert db.query("SELECT DISTINCT user_id FROM blog_like_live") == [(3,)], name

    assert db.value("SELECT count(*) FROM blog_medal WHERE user_id = 1") == 1
    site.sexton("check").expect(0)
    expected = site.steps("dumpdata auth.Group auth.User -o users.json", "rows_after_delete 1")
    site.sexton("erase", "user", 1, "--purge", "--yes").expect(0)
    assert site.sexton("receipt", "user", 1, "--json").expect(0).json["verified"]
    assert site.steps("rows") == expected

    reload = ["flush --no-input", "loaddata users.json"]
    assert site.steps(*reload, "status_of_new_post 1") == 200


@pytest.mark.engines("sqlite")
def test_notes_a_failed_migration_and_the_sites_own_tests(db, site):
    site.steps("makemigrations blog", "migrate")
    notes = site.manage("sexton_config", "auth.User").stderr
    assert "blog.Reply.author blocks the erasure: the row that it is set to does not" in notes
    assert "blog.Contract.signer blocks the erasure: its on_delete is ask_a_lawyer" in notes
    assert "reversion_version(object_id) keeps its rows for a user" in notes
    assert db.value("SELECT count(*) FROM auth_user") == 0

    site.steps("populate", "configure", "migrate", "sexton_config auth.User --check sexton.yaml")
    assert "Ran 2 tests" in site.manage("test", "blog", "--no-input").stderr
    site.sexton("erase", "user", 1, "--yes").expect(0)
    failing = site.folder / "blog/migrations/0002_failing.py"
    failing.write_text(DATA_MIGRATION.replace("0002_release", "0001_initial"))
    assert "Badge" in site.manage("migrate", "--skip-checks", code=1).stderr
    assert site.steps("status_of_new_post 1") == 410
    failing.unlink()
    site.sexton("guards", "off", "--reason", "gh-ost").expect(0)
    assert site.steps("migrate", "status_of_new_post 1") == 200

    site.edit_models([("\nclass Draft(", BADGE + "\n\nclass Draft(")])
    stale = site.manage("sexton_config", "auth.User", "--check", "sexton.yaml", code=1)
    assert "does not match the models" in stale.stderr
