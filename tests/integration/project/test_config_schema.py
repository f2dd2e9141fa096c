"""The JSON Schema and the loader agree."""

import json
import re

import pytest
import yaml
from jsonschema import Draft202012Validator
from test_docs import CONFIGS

from program import ROOT

SCHEMA = json.loads((ROOT / "packaging/sexton.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)

# What the loader reads before it comes to a mapping's keys.
CONTEXT = {"links": [{"from": "t(c)", "entity": "any"}]}
BESIDE_SET = {
    "links": {"from": "t(c)", "to": "u", "on_delete": "redact"},
    "retention": {"name": "p", "table": "t", "time": "c", "older_than": "1d"},
}


class Loader(yaml.SafeLoader):
    """As editors do, it reads YAML 1.2, in which dates and 22:00 are text."""


Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_scalar)
Loader.add_constructor(
    "tag:yaml.org,2002:int", lambda _, node: node.value if ":" in node.value else int(node.value)
)


def mappings(schema, path=()):
    """Each mapping with fixed keys, and the way to it."""
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]]
    if "properties" in schema:
        yield pytest.param(path, schema, id="/".join(map(str, path)))
    for key, part in schema.get("properties", {}).items():
        yield from mappings(part, (*path, key))
    if "items" in schema:
        yield from mappings(schema["items"], (*path, 0))
    if isinstance(schema.get("additionalProperties"), dict):
        yield from mappings(schema["additionalProperties"], (*path, "any"))
    for part in schema.get("anyOf", []):
        yield from mappings(part, path)


@pytest.mark.parametrize(("path", "schema"), list(mappings(SCHEMA)))
def test_its_keys_are_those_that_the_loader_allows(sexton, path, schema):
    config = {**dict.fromkeys(schema.get("required", []), "x"), "unheard_of": 1}
    for step in reversed(path):
        config = [config] if step == 0 else {step: config}
        if step == "set":
            config |= BESIDE_SET[path[0]]
    (sexton.folder / "sexton.yaml").write_text(json.dumps({**CONTEXT, **config}))
    error = sexton.run("check").expect(2).stderr
    allowed = set(re.search(r"The keys here are (.*)", error)[1].split(", "))
    # The loader names the key that would choose the other kind of owner too.
    other_kind = {"ids"} if "owners" in path and "database" in allowed else set()
    assert set(schema["properties"]) == allowed - other_kind
    assert not VALIDATOR.is_valid(config)


FILES = [pytest.param(each.read_text(), id=each.name) for each in ROOT.glob("examples/*/*.yaml")]


@pytest.mark.parametrize("text", [*CONFIGS, *FILES])
def test_every_example_is_valid(text):
    VALIDATOR.validate(yaml.load(text, Loader))


@pytest.mark.parametrize(
    "text",
    [
        "links: [{from: a(b)}]",
        "links: [{from: a(b), to: c, on_delete: cascade}]",
        "retention: [{name: a, table: b, time: c}]",
        "tombstones: {ttl: 30}",
        "guards: sometimes",
    ],
)
def test_both_refuse(sexton, text):
    Draft202012Validator.check_schema(SCHEMA)
    assert not VALIDATOR.is_valid(yaml.load(text, Loader))
    sexton.configure("sqlite:absent.db", text)
    assert "sexton.yaml:3" in sexton.run("check").expect(2).stderr
