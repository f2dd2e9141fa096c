"""Runs `sexton` on the database that Django is connected to."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlencode

from django.conf import settings
from django.core.management.base import CommandError
from django.db import DEFAULT_DB_ALIAS, connections

_LIBPQ_OPTIONS = ("service", "passfile", "options", "sslmode", "sslrootcert", "sslcert", "sslkey")


def setting(key: str, default: Any = None) -> Any:
    return getattr(settings, "SEXTON", {}).get(key, default)


def database_alias() -> str:
    return str(setting("DATABASE", DEFAULT_DB_ALIAS))


class Sexton:
    """The program with the project's config. It never uses the config's own `database`, which
    would be the wrong one during a test run."""

    def __init__(self, alias: str) -> None:
        self._connection = connections[alias]

    @classmethod
    def of(cls, alias: str) -> Self | None:
        """Returns None if Sexton is not set up for this database, or cannot reach it."""
        if setting("CONFIG") is None or alias != database_alias():
            return None
        connection: Any = connections[alias]
        return (
            None if connection.vendor == "sqlite" and connection.is_in_memory_db() else cls(alias)
        )

    def is_installed(self) -> bool:
        return "sexton_control" in self._connection.introspection.table_names()

    def reset(self, *, force: bool) -> None:
        name = self._connection.settings_dict["NAME"]
        if self._connection.vendor == "sqlite":
            name = Path(name).resolve().name
        self.run("reset", *(["--force", name] if force else []))

    def run(self, *arguments: str) -> None:
        """Raises CommandError with the program's own message if it fails."""
        database = self._connection.settings_dict
        url = _url(self._connection.vendor, database)
        environment = {**os.environ, "DATABASE_URL": url}
        # Any local user can read a command line, so the password goes in the environment.
        if password := database["PASSWORD"]:
            environment["MYSQL_PWD" if url.startswith("mysql") else "PGPASSWORD"] = password
        command = [setting("PROGRAM", "sexton"), *arguments, "-c", setting("CONFIG"), "--db", url]
        try:
            done = subprocess.run(
                [*command, "--yes"], env=environment, capture_output=True, text=True, check=False
            )
        except OSError as error:
            raise CommandError(f'Cannot run Sexton: {error}. Set SEXTON["PROGRAM"].') from error
        if done.returncode != 0:
            raise CommandError(f"`sexton {' '.join(arguments)}` failed:\n{done.stderr}")


def _url(vendor: str, database: Mapping[str, Any]) -> str:
    if vendor == "sqlite":
        return f"sqlite:{Path(database['NAME']).resolve()}"
    host, port, options = database["HOST"], database["PORT"], database["OPTIONS"]
    if vendor == "postgresql":
        query = {"host": host, "port": port, "user": database["USER"]}
        query |= {key: options.get(key) for key in _LIBPQ_OPTIONS}
        start = "postgres://"
    elif vendor == "mysql":
        query = {f"ssl-{key}": options.get("ssl", {}).get(key) for key in ("ca", "cert", "key")}
        query["ssl-mode"] = options.get("ssl_mode")
        if host.startswith("/"):
            query["socket"], host, port = host, "", ""
        address = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
        start = f"mysql://{quote(database['USER'], safe='')}@{address}"
    else:
        raise CommandError(f"Sexton does not support {vendor}.")
    given = urlencode({key: value for key, value in query.items() if value}, quote_via=quote)
    return f"{start}/{quote(database['NAME'] or '', safe='')}{'?' if given else ''}{given}"
