"""Finds all that Django's `delete()` reaches, and describes it as a config."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connections, models, router
from django.db.models import signals

from sexton_django.actions import Inexpressible, action_of
from sexton_django.document import Entry, name, reference

Model = type[models.Model]

# These let their holder in without a password, so they must not wait for the grace period.
_CREDENTIALS = {
    "authtoken.Token.user",
    "knox.AuthToken.user",
    "oauth2_provider.AccessToken.user",
    "oauth2_provider.Grant.user",
    "oauth2_provider.RefreshToken.user",
}


class Tree:
    """The config for erasing rows of some models, and notes on where it differs from Django."""

    def __init__(self, roots: Sequence[Model], alias: str) -> None:
        self.notes: list[str] = []
        self._alias = alias
        self._roots = [_concrete(each) for each in roots]
        self._proxies = [each for each in roots if each._meta.proxy]
        self._links: list[Entry] = []
        self._ignored: list[Entry] = []
        self._deleted: list[Model] = []
        for root in self._roots:
            self._reach(root)
        for model in self._deleted:  # It grows as the loop goes.
            self._follow_keys(model)
            self._follow_generic_relations(model)
        self._keep_other_generic_rows()
        self._note_code()

    def document(self) -> Entry:
        return {
            "version": 1,
            "database": "${DATABASE_URL}",
            "entities": {_entity_name(each): {"table": _table(each)} for each in self._roots},
            "tables": dict(self._marks()),
            "links": sorted(self._links, key=lambda link: (link["to"], link["from"])),
            "ignore": sorted(self._ignored, key=lambda entry: entry["from"]),
        }

    def _marks(self) -> Iterator[tuple[str, Entry]]:
        """Django's authentication backends refuse a user who is not active."""
        for model in filter(_is_user, self._roots):
            for field in model._meta.concrete_fields:
                if field.name == "is_active" and isinstance(field, models.BooleanField):
                    mark = {"column": field.column, "live": True, "deleted": False}
                    yield _table(field.model), {"mark": mark}

    def _add(self, source: Any, target: Any, **more: Any) -> None:
        """Adds a link between two fields."""
        to = _table(target.model) if target.primary_key else _column(target)
        link = {"from": _column(source), "to": to, **more}
        if link not in self._links:
            self._links.append(link)

    def _reach(self, model: Model, via: Any = None) -> None:
        """Under multi-table inheritance, Django deletes the parents' rows with the child's."""
        if model not in self._deleted:
            self._deleted.append(model)
        pointer: Any
        for parent, pointer in model._meta.parents.items():
            if pointer is None or pointer is via:
                continue
            # Without the condition, an orphan scan would report each parent row that has no child.
            key = pointer.target_field
            child_keys = f"SELECT {name(pointer.column)} FROM {name(model._meta.db_table)}"
            when = f"{name(key.column)} IN ({child_keys})"
            self._add(key, pointer, when=when, on_delete="delete")
            self._reach(_concrete(parent))

    def _follow_keys(self, model: Model) -> None:
        for source in _models():
            for field in source._meta.local_fields:
                if not isinstance(field, models.ForeignObject):
                    continue
                if _concrete(field.remote_field.model) is not model:
                    continue
                label = f"{source._meta.label}.{field.name}"
                if obstacle := self._obstacle_to(field):
                    self.notes.append(f"{label} has no link: {obstacle}.")
                elif isinstance(field, models.ForeignKey):
                    self._follow_key(field, label)

    def _obstacle_to(self, field: Any) -> str | None:
        if not isinstance(field, models.ForeignKey):
            return "it is a ForeignObject, so write its link yourself"
        if not router.allow_migrate_model(self._alias, field.model):
            return "its table is in another database"
        if not field.model._meta.managed and field.remote_field.on_delete is models.DO_NOTHING:
            return "its model is not managed, and may be a view"
        return None

    def _follow_key(self, field: "models.ForeignKey[Any, Any]", label: str) -> None:
        try:
            action = action_of(field, self._alias)
        except Inexpressible as reason:
            self.notes.append(f"{label} blocks the erasure: {reason}.")
            action = {"on_delete": "restrict"}
        if "set" in action:
            self.notes.append(f"{label} is set to an ID that was read from this database.")
        if action["on_delete"] == "keep":
            self.notes.append(f"{label} is DO_NOTHING, so its rows stay.")
        if action["on_delete"] == "delete":
            self._reach(field.model, field)
            if label in _CREDENTIALS:
                action["at"] = "request"
        self._add(field, field.target_field, **action)

    def _follow_generic_relations(self, model: Model) -> None:
        for variant in (model, *(each for each in self._proxies if _concrete(each) is model)):
            relation: Any
            for relation in variant._meta.private_fields:
                if not hasattr(relation, "bulk_related_objects"):
                    continue
                source = relation.related_model
                object_id = source._meta.get_field(relation.object_id_field_name)
                content_type = source._meta.get_field(relation.content_type_field_name)
                when = _has_content_type(
                    content_type, model if relation.for_concrete_model else variant
                )
                if self._link_generic(object_id, model, when, "delete"):
                    self._reach(_concrete(source))

    def _link_generic(self, object_id: Any, model: Model, when: str, action: str) -> bool:
        """Returns whether a link can match the column with the model's key."""
        key: Any = model._meta.pk
        while key.is_relation:
            key = key.target_field
        is_text = isinstance(object_id, models.CharField | models.TextField)
        is_hex = not connections[self._alias].features.has_native_uuid_field
        if is_text and is_hex and isinstance(key, models.UUIDField):
            self.notes.append(
                f"{_column(object_id)} has no link to {_table(model)}: it spells a UUID with "
                "hyphens, and that table without."
            )
            return False
        if not is_text and isinstance(object_id, models.UUIDField) != isinstance(
            key, models.UUIDField
        ):
            return False
        self._add(object_id, model._meta.pk, when=when, on_delete=action)
        return True

    def _keep_other_generic_rows(self) -> None:
        """Django deletes the rows of a GenericForeignKey only through a GenericRelation."""
        for content_type, object_id in _generic_keys():
            if not router.allow_migrate_model(self._alias, object_id.model):
                continue
            source = _column(object_id)
            self._ignored.append({"from": source, "reason": "only a GenericRelation deletes these"})
            for root in self._roots:
                if any(
                    (each["from"], each["to"]) == (source, _table(root)) for each in self._links
                ):
                    continue
                if self._link_generic(
                    object_id, root, _has_content_type(content_type, root), "keep"
                ):
                    self.notes.append(
                        f"{source} keeps its rows for a {_entity_name(root)}: {root._meta.label} "
                        f"has no GenericRelation to {object_id.model._meta.label}."
                    )

    def _note_code(self) -> None:
        """Sexton works in SQL, so none of the application's code runs."""
        written = [each for each in self._deleted if not each._meta.auto_created]
        if _has_receivers(models.Model):
            self.notes.append("Some receivers take every model's delete signals, and will not run.")
        elif observed := [each._meta.label for each in written if _has_receivers(each)]:
            self.notes.append(f"The delete signals of {', '.join(observed)} will not be sent.")
        for model in written:
            label = model._meta.label
            if model in self._roots and model.delete is not models.Model.delete:
                self.notes.append(f"{label} has its own delete(), which will not run.")
            for field in model._meta.local_fields:
                if isinstance(field, models.FileField):
                    self.notes.append(f"{label}.{field.name} names files, which stay in storage.")
        if apps.is_installed("django.contrib.sessions") and any(map(_is_user, self._roots)):
            self.notes.append(
                "A session holds its user's ID encoded, so it stays until it expires."
            )


def _models() -> list[Model]:
    return [each for each in apps.get_models(include_auto_created=True) if not each._meta.proxy]


def _concrete(model: Any) -> Model:
    concrete: Model = model._meta.concrete_model
    return concrete


def _table(model: Model) -> str:
    return reference(model._meta.db_table)


def _column(field: Any) -> str:
    return reference(field.model._meta.db_table, field.column)


def _is_user(model: Model) -> bool:
    return model is _concrete(apps.get_model(settings.AUTH_USER_MODEL))


def _entity_name(model: Model) -> str:
    return "user" if _is_user(model) else str(model._meta.model_name)


def _has_receivers(model: Model) -> bool:
    return signals.pre_delete.has_listeners(model) or signals.post_delete.has_listeners(model)


def _has_content_type(field: Any, model: Model) -> str:
    """Each database numbers its content types in its own way, so the condition looks one up."""
    return (
        f"{name(field.column)} IN (SELECT id FROM {name(field.related_model._meta.db_table)}"
        f" WHERE app_label = '{model._meta.app_label}' AND model = '{model._meta.model_name}')"
    )


def _generic_keys() -> list[tuple[Any, Any]]:
    """The content type and the object ID of each generic reference."""
    pairs = []
    for model in _models():
        keys: list[Any] = [each for each in model._meta.private_fields if hasattr(each, "fk_field")]
        names = [(each.ct_field, each.fk_field) for each in keys]
        if model._meta.label == "admin.LogEntry":  # It declares no GenericForeignKey.
            names.append(("content_type", "object_id"))
        for content_type, object_id in names:
            pair = (model._meta.get_field(content_type), model._meta.get_field(object_id))
            if pair not in pairs:
                pairs.append(pair)
    return pairs
