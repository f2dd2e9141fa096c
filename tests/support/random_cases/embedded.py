"""Restates links with their IDs inside other values, which must not change any outcome."""

import json
import random
from collections.abc import Callable

from random_cases.case import Case, Link, Row, Value

PREFIX, PATH, LIST = 'prefix: "a_%:"', 'path: "$.ids[0]"', 'path: "$[*]"'
TYPE = "VARCHAR(80)"

# Near misses for the keys 0 and 1.
DECOYS: list[object] = [[0], True]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


# By a link's options, how a value holds its ID. NULL becomes what `nullify` or `remove` leaves.
HOLDERS: dict[str, Callable[[Value], Value]] = {
    PREFIX: lambda value: None if value is None else f"a_%:{value}",
    PATH: lambda value: _json({"ids": [value, 0]}),
    LIST: lambda value: _json(DECOYS if value is None else [value, *DECOYS, str(value)]),
}


def embed(case: Case, seed: int) -> Case:
    """Gives a form to the links of each column that no key or foreign key has."""
    dice = random.Random(seed)
    for table, columns in dict.fromkeys((link.table, link.columns) for link in case.links):
        links = [link for link in case.links if (link.table, link.columns) == (table, columns)]
        if columns[-1] in case.tables[table].key or any(link.declared for link in links):
            continue
        form = dice.choice([form for form in HOLDERS if all(_suits(form, link) for link in links)])
        case.tables[table].types[columns[-1]] = TYPE
        case.tables[table].embeddings[columns[-1]] = form
    return case


def _suits(form: str, link: Link) -> bool:
    # A path's `nullify` would leave the link's other columns as they are.
    if form != PREFIX and link.action == "nullify" and len(link.columns) > 1:
        return False
    return not (link.collect and form == LIST)


def stored(embeddings: dict[str, str], row: Row) -> Row:
    """The row as the database holds it, given the form of some of its columns."""
    return {
        name: HOLDERS[embeddings[name]](value) if name in embeddings else value
        for name, value in row.items()
    }
