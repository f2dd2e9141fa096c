"""What a foreign key's `on_delete` is in Sexton's terms."""

from typing import Any
from uuid import UUID

from django.db import connections, models, transaction

from sexton_django.document import Entry

# Django 6.1's `DB_` actions are the foreign key's own, which a link may restate.
_ACTIONS = {
    "CASCADE": "delete",
    "DB_CASCADE": "delete",
    "SET_NULL": "nullify",
    "DB_SET_NULL": "nullify",
    "PROTECT": "restrict",
    "RESTRICT": "restrict",
}


class Inexpressible(Exception):
    """No link does what Django does. The message says why."""


def action_of(field: "models.ForeignKey[Any, Any]", alias: str) -> Entry:
    """Returns the `on_delete` of the field's link, with its `set` if it has one."""
    handler: Any = field.remote_field.on_delete
    if type(handler).__name__ == "PolymorphicGuard":  # django-polymorphic wraps each handler.
        handler = handler.action
    handler_name = getattr(handler, "__name__", type(handler).__name__)
    if handler is models.DO_NOTHING:
        return {"on_delete": "restrict" if field.db_constraint else "keep"}  # type: ignore[attr-defined]
    if handler is models.SET_DEFAULT:
        return _replacement(field, field.get_default, alias)
    if hasattr(handler, "deconstruct") and handler.deconstruct()[0] == "django.db.models.SET":
        return _replacement(field, handler.deconstruct()[1][0], alias)
    if handler_name in _ACTIONS and handler is getattr(models, handler_name, None):
        return {"on_delete": _ACTIONS[handler_name]}
    raise Inexpressible(f"its on_delete is {handler_name}, which only Django can run")


def _replacement(field: "models.ForeignKey[Any, Any]", value: Any, alias: str) -> Entry:
    if callable(value):
        # Such a function often calls get_or_create, and printing a config must change nothing.
        with transaction.atomic(alias):
            value = value()
            transaction.set_rollback(True, alias)
    if value is None:
        return {"on_delete": "nullify"}
    target = field.target_field
    if isinstance(value, models.Model):
        value = getattr(value, target.attname)
    rows = target.model._base_manager.using(alias)
    if not isinstance(value, int | str | UUID) or not rows.filter(**{target.name: value}).exists():
        raise Inexpressible("the row that it is set to does not exist yet, so create that first")
    stored = field.get_db_prep_save(value, connections[alias])
    if not isinstance(stored, int):
        stored = str(stored).replace("${", "$${")
    return {"on_delete": "redact", "set": {field.column: stored}}
