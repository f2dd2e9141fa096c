from typing import Any

from django.core import mail
from django.core.management.commands import flush
from django.db import connections

from sexton_django.program import Sexton


class Command(flush.Command):
    help = f"{flush.Command.help} Also makes Sexton forget its deletions."

    def handle(self, **options: Any) -> None:
        sexton = Sexton.of(options["database"])
        if sexton is None or not sexton.is_installed():
            return super().handle(**options)
        operations: Any = connections[options["database"]].ops
        empty_tables = operations.execute_sql_flush

        # Django calls this only if the user has confirmed, and before it creates rows again.
        def empty_tables_and_reset(statements: list[str]) -> None:
            empty_tables(statements)
            # Django has an outbox only during a test run, whose holds are not real.
            sexton.reset(force=hasattr(mail, "outbox"))

        operations.execute_sql_flush = empty_tables_and_reset
        try:
            super().handle(**options)
        finally:
            operations.execute_sql_flush = empty_tables
