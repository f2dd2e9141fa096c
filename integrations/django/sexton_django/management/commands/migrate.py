from typing import Any

from django.core.management.base import CommandError
from django.core.management.commands import migrate
from django.db import connections
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import pre_migrate

from sexton_django.program import Sexton

# By this reason, guards that an earlier, failed `migrate` lifted are told from an operator's.
_REASON = "Django migration"


class Command(migrate.Command):
    help = f"{migrate.Command.help} Lifts Sexton's guards meanwhile, and then installs its config."

    def handle(self, *args: Any, **options: Any) -> None:
        sexton = Sexton.of(options["database"])
        if sexton is None or options["plan"] or options["check_unapplied"]:
            super().handle(*args, **options)
            return
        is_lifted = False

        def lift_guards(plan: list[Any], **_: Any) -> None:
            nonlocal is_lifted
            if plan and not is_lifted and sexton.is_installed():
                sexton.run("guards", "off", "--reason", _REASON)
                is_lifted = True

        pre_migrate.connect(lift_guards)
        try:
            super().handle(*args, **options)
        except BaseException:
            if is_lifted:
                self._try_to_guard(sexton)
            raise
        finally:
            pre_migrate.disconnect(lift_guards)
        if _is_up_to_date(options["database"]):
            _guard(sexton)
        else:
            self._try_to_guard(sexton)

    def _try_to_guard(self, sexton: Sexton) -> None:
        """The config describes the newest models, so it may not fit a schema that is behind."""
        try:
            _guard(sexton)
        except CommandError as error:
            self.stderr.write(f"Sexton's guards stay off until `migrate` has finished. {error}")


def _guard(sexton: Sexton) -> None:
    """`guards on` also installs a config that has changed."""
    if sexton.is_installed():
        sexton.run("guards", "on", "--if-reason", _REASON)
    else:
        sexton.run("install")


def _is_up_to_date(alias: str) -> bool:
    executor = MigrationExecutor(connections[alias])
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())
