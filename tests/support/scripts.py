"""Runs SQL scripts as a DBA would."""

import subprocess

from servers import Database, NetworkServer


def play_script(db: Database, script: str) -> None:
    server = db.server
    if not isinstance(server, NetworkServer):
        db.driver.executescript(script)
        return
    login = server.owner
    address = [f"-h{server.host}", f"-P{server.port}", f"-u{login.user}", f"-p{login.password}"]
    command = (
        ["psql", "-Xq1v", "ON_ERROR_STOP=1", db.url]
        if server.family == "postgres"
        else ["mariadb", "--no-defaults", *address, db.name]
    )
    subprocess.run(command, input=script, text=True, check=True)
