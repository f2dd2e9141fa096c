"""A config as plain values, and its YAML."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

Entry = dict[str, Any]


def name(identifier: str) -> str:
    """Spells a table or a column as SQL does. Django lets `db_table` bring its own quotes."""
    is_plain = re.fullmatch(r"[a-z]+(_[a-z0-9]+)+|id", identifier)
    return identifier if is_plain or identifier.startswith('"') else f'"{identifier}"'


def reference(table: str, column: str | None = None) -> str:
    """Spells `posts` or `posts(user_id)` as the config does, where no word is reserved."""
    table, *columns = (
        each if re.fullmatch(r"\w+", each, re.ASCII) else name(each)
        for each in (table, column)
        if each is not None
    )
    return f"{table}({columns[0]})" if columns else table


def merge(base: Any, override: Any) -> Any:
    """Mappings are merged, and a value of None removes its key.

    An item of a list is merged into those that have its `from`, and its `to` and `when` if it gives
    them. Any other item is appended.
    """
    if isinstance(base, Mapping) and isinstance(override, Mapping):
        merged = {**base, **{key: merge(base.get(key), value) for key, value in override.items()}}
        return {key: value for key, value in merged.items() if value is not None or key not in base}
    if isinstance(base, list) and isinstance(override, list):
        changed = [_merge_item(item, override) for item in base]
        return changed + [each for each in override if not any(_selects(each, i) for i in base)]
    return override


def _merge_item(item: Entry, overrides: list[Entry]) -> Entry:
    for each in overrides:
        if _selects(each, item):
            item = merge(item, each)
    return item


def _selects(override: Entry, item: Entry) -> bool:
    keys = [key for key in ("from", "to", "when") if key in override]
    return "from" in keys and all(item.get(key) == override[key] for key in keys)


def to_yaml(document: Entry, comments: Iterable[str]) -> str:
    """Writes each entry of a section on a line of its own, so that a change makes a small diff."""
    lines = [f"# {each}" for each in comments]
    for key, section in document.items():
        if isinstance(section, Mapping) and section:
            lines += ["", f"{key}:", *(f"  {_flow(k)}: {_flow(v)}" for k, v in section.items())]
        elif isinstance(section, list) and section:
            lines += ["", f"{key}:", *(f"  - {_flow(each)}" for each in section)]
        elif section not in ({}, []):
            lines.append(f"{key}: {section if section == '${DATABASE_URL}' else _flow(section)}")
    return "\n".join(lines) + "\n"


def _flow(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_flow(k)}: {_flow(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_flow, value)) + "]"
    is_bare = isinstance(value, str) and re.fullmatch(r"[A-Za-z_][\w.()]*", value, re.ASCII)
    if is_bare and value.lower() not in ("null", "true", "false"):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)
