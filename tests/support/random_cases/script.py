"""Writes a case and its outcome as a scenario."""

import textwrap
from collections.abc import Iterable

from random_cases import embedded
from random_cases.case import REDACTED, Case, Link, Outcome, Policy, Row, Table, Value

_KEY_ACTIONS = {
    "delete": "CASCADE",
    "nullify": "SET NULL",
    "default": "SET DEFAULT",
    "restrict": "RESTRICT",
}

# Rows may refer to each other in a ring, so they are loaded with the keys off or not yet there.
_KEY_SWITCH = {"mysql": "SET foreign_key_checks", "sqlite": "PRAGMA foreign_keys"}


def scenario(title: str, case: Case, outcome: Outcome, family: str) -> str:
    lines = [
        f"scenario on {family}: {title}",
        _block("sql", statements(case, family)),
        _block("config", _config(case)),
        f"run: retain {' '.join(_arguments(case))}",
        *(_expected_rows(case.tables[name], rows) for name, rows in outcome.rows.items()),
        f"counts: {_counts(outcome)}",
        "json: complete => true",
    ]
    return "\n".join(lines) + "\n"


def statements(case: Case, family: str) -> list[str]:
    keys = [(link.table, _foreign_key(link, case)) for link in case.links if link.declared]
    switch = _KEY_SWITCH.get(family)
    loading = []
    for name, table in case.tables.items():
        loading += _create(table, [key for owner, key in keys if owner == name and switch], case)
    if switch:
        return [f"{switch} = 0", *loading, f"{switch} = 1"]
    return loading + [f"ALTER TABLE {name} ADD {key}" for name, key in keys]


def checked_columns(table: Table) -> list[str]:
    """Drivers spell times differently, and nothing changes them."""
    return [name for name in table.types if name != "ts"]


def _create(table: Table, keys: list[str], case: Case) -> list[str]:
    parts = [_column(table, name) for name in table.types]
    parts += [f"PRIMARY KEY ({_list(table.key)})"] if table.key else []
    stored = [embedded.stored(table.embeddings, row) for row in table.rows]
    rows = [f"({_list(_literal(row[name]) for name in table.types)})" for row in stored]
    return [
        *_partitioned(table, f"CREATE TABLE {table.name} ({_list(parts + keys)})", case),
        *(
            f"CREATE INDEX {table.name}_{on[0]} ON {table.name} ({_list(on)})"
            for on in table.indexes
        ),
        *([f"INSERT INTO {table.name} VALUES {_list(rows)}"] if rows else []),
    ]


def _partitioned(table: Table, create: str, case: Case) -> list[str]:
    if case.plan != "partition":
        return [create]
    member = f"PARTITION OF {table.name} FOR VALUES WITH (MODULUS 2, REMAINDER"
    return [
        f"{create} PARTITION BY HASH ({table.key[0] if table.key else 'n'})",
        *(f"CREATE TABLE {table.name}_p{n} {member} {n})" for n in (0, 1)),
    ]


def _column(table: Table, name: str) -> str:
    null = "NOT NULL" if name in table.required else "NULL"
    default = f" DEFAULT {_literal(table.defaults[name])}" if name in table.defaults else ""
    return f"{name} {table.types[name]} {null}{default}"


def _foreign_key(link: Link, case: Case) -> str:
    to = f"{link.to} ({_list(case.tables[link.to].key)})"
    action = _KEY_ACTIONS[link.action]
    return f"FOREIGN KEY ({_list(link.columns)}) REFERENCES {to} ON DELETE {action}"


def _config(case: Case) -> list[str]:
    links = [_link(link, case) for link in case.links if not link.declared]
    policies = [_policy(policy, case.plan) for policy in case.policies]
    return [*(["links:", *links] if links else []), "retention:", *policies]


def _link(link: Link, case: Case) -> str:
    form = case.tables[link.table].embeddings.get(link.columns[-1], "")
    option, _, place = form.partition(": ")
    removes = link.action == "nullify" and form == embedded.LIST
    fields = {
        "from": f'"{link.table}({_list(link.columns)})"',
        "to": link.to,
        "on_delete": "remove" if removes else link.action,
        option: place,
        "when": _kind_is(link.when_kind),
        "set": link.action == "redact" and f"{{note: {REDACTED}}}",
        "collect": link.collect and "true",
    }
    return _list_item(fields.items())


def _policy(policy: Policy, plan: str | None) -> str:
    fields = {
        "name": policy.name,
        "table": policy.table,
        "time": "ts",
        "before": policy.before,
        "where": _kind_is(policy.where_kind),
        "keep_newest": policy.keep_newest,
        "per": policy.per_kind and "[kind]",
        "plan": plan,
        "ids_reused": plan == "sweep" and "false",
        "rescue": plan == "partition" and 3,
    }
    return _list_item(fields.items())


def _arguments(case: Case) -> list[str]:
    names = [policy.name for policy in case.policies if policy.runs]
    return [
        *(names if len(names) < len(case.policies) else []),
        *([f"--batch-size {case.batch_size}"] if case.batch_size else []),
        *([f"--workers {case.workers}"] if case.workers > 1 else []),
        "--yes",
    ]


def _counts(outcome: Outcome) -> str:
    counts = [f"{rows} {kind} {table}" for (table, kind), rows in outcome.changes.items()]
    return _list([*counts, f"{outcome.blocked} blocked"])


def _expected_rows(table: Table, rows: list[Row]) -> str:
    columns = checked_columns(table)
    stored = [embedded.stored(table.embeddings, row) for row in rows]

    # Engines differ in how they space JSON, and a comma would end the row.
    def read(name: str) -> str:
        return f"replace(replace({name}, ' ', ''), ',', ';')" if name in table.embeddings else name

    def cell(row: Row, name: str) -> str:
        text = "NULL" if row[name] is None else str(row[name])
        return text.replace(" ", "").replace(",", ";") if name in table.embeddings else text

    listed = _list("|".join(cell(row, name) for name in columns) for row in stored) or "none"
    return f"rows: SELECT {_list(map(read, columns))} FROM {table.name} => {listed}"


def _kind_is(kind: int | None) -> str | None:
    return None if kind is None else f'"kind = {kind}"'


def _list_item(fields: Iterable[tuple[str, object]]) -> str:
    return f"  - {{{_list(f'{name}: {value}' for name, value in fields if value)}}}"


def _literal(value: Value) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else str(value)


def _block(step: str, lines: list[str]) -> str:
    return f"{step}:\n" + textwrap.indent("\n".join(lines), "    ")


def _list(items: Iterable[str]) -> str:
    return ", ".join(items)
