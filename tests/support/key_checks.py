"""The right that lets Sexton turn a server's foreign key checks off."""

import re

from servers import Database, NetworkServer

_TURNS_OFF = re.compile(r"session_replication_role = replica|foreign_key_checks = 0")


def turns_checks_off(statement: str) -> bool:
    return _TURNS_OFF.search(statement) is not None


def unchecked_url(db: Database) -> str:
    """Logs in as a new role with the owner's rights and that one. SQLite needs none."""
    server = db.server
    if not isinstance(server, NetworkServer):
        return db.url
    role = server.create_role()
    with db.admin() as admin:
        if server.family == "mysql":
            admin.execute(f'GRANT ALL ON "{db.name}".* TO {role.user}')
            admin.execute(f"GRANT PROCESS ON *.* TO {role.user}")
        elif int(admin.value("SHOW server_version_num")) < 150000:
            admin.execute(f"ALTER ROLE {role.user} SUPERUSER")
        else:
            admin.execute(f"GRANT {server.owner.user} TO {role.user}")
            admin.execute(f"GRANT SET ON PARAMETER session_replication_role TO {role.user}")
    return db.url_for(role)
