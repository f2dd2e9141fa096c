"""A site made of well-known apps from PyPI, and a blog of its own that joins them together."""

import os
from pathlib import Path
from urllib.parse import urlsplit

url = urlsplit(os.environ["SITE_DATABASE"])
backends = {"sqlite": "sqlite3", "postgres": "postgresql", "mysql": "mysql"}
DATABASES = {
    "default": {
        "ENGINE": f"django.db.backends.{backends[url.scheme]}",
        "NAME": url.path if url.scheme == "sqlite" else url.path[1:],
        "HOST": url.hostname or "",
        "PORT": url.port or "",
        "USER": url.username or "",
        "PASSWORD": url.password or "",
        "TEST": {"NAME": "test.db"},
    }
}
INSTALLED_APPS = [
    "sexton_django",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.sites",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "django_comments",
    "guardian",
    "oauth2_provider",
    "polymorphic",
    "rest_framework.authtoken",
    "reversion",
    "taggit",
    "blog",
    "actstream",
]
MIDDLEWARE = ["allauth.account.middleware.AccountMiddleware"]
SECRET_KEY = "only for tests"
SITE_ID = 1
# The site serves no pages.
SILENCED_SYSTEM_CHECKS = [f"admin.E{number}" for number in (403, 406, 408, 409, 410)]
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
ANONYMOUS_USER_NAME = None

SEXTON = {
    "PROGRAM": os.environ["SITE_SEXTON"],
    "OVERRIDES": {
        "tables": {"blog_like": {"live_view": True}},
        # actstream deletes these from a signal, which no model declares.
        "links": [{"from": "actstream_follow(object_id)", "on_delete": "delete"}],
    },
}
if Path("sexton.yaml").exists():
    SEXTON["CONFIG"] = "sexton.yaml"
