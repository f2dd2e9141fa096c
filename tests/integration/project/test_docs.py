"""The examples in the README, the docs and the help are ones that the program accepts.

They name servers that do not exist, so each is pointed at a missing SQLite file. An example that
gets as far as that file, or as an archive's folder, has passed every check that needs no database.
The examples that show their output are run by test_transcripts.py.
"""

import re
import shlex
import textwrap

import pytest

from program import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])
ABSENT = "absent.db"


def blocks(page, language):
    found = re.findall(
        rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.MULTILINE | re.DOTALL
    )
    return [textwrap.dedent(block) for block in found]


def commands(script):
    lines = script.replace("\\\n", " ")
    return re.findall(r"^\s*(?:\S*/)?sexton ([-a-z].*)", lines, re.MULTILINE)


def cases(examples_of):
    return [
        pytest.param(example, id=f"{page.relative_to(ROOT)}-{number}")
        for page in PAGES
        for number, example in enumerate(examples_of(page), 1)
    ]


CONFIGS = cases(lambda page: blocks(page, "yaml"))
COMMANDS = cases(lambda page: commands("".join(blocks(page, "sh"))))
POLICIES = {name for case in CONFIGS for name in re.findall(r"\bname: (\w+)", case.values[0])}


def assert_accepted(sexton, command):
    policies = [f"{{name: '{name}', table: t, time: ts, older_than: 1d}}" for name in POLICIES]
    sexton.configure(f"sqlite:{ABSENT}", f"retention: [{', '.join(policies)}]")
    words = shlex.split(re.split(r" [|>]", command)[0], comments=True)
    for option, value in [("--db", f"sqlite:{ABSENT}"), ("-c", "sexton.yaml")]:
        if option in words:
            words[words.index(option) + 1] = value
    assert not any("://" in word for word in words)
    result = sexton.run(*words)
    reached = re.search(f"{ABSENT}|is not a folder|archives no table", result.stderr)
    assert result.code == 0 or reached, f"sexton {command}\n{result}"


@pytest.mark.parametrize("text", CONFIGS)
def test_config(sexton, text):
    (sexton.folder / "sexton.yaml").write_text(text)
    variables = dict.fromkeys(re.findall(r"\$\{(\w+)\}", text), f"sqlite:{ABSENT}")
    variables["REDIS_URL"] = "redis://cache.invalid"
    result = sexton.run("retain", "--dry-run", "--db", f"sqlite:{ABSENT}", env=variables)
    assert re.search(f"{ABSENT}|no retention policy", result.stderr), result


@pytest.mark.parametrize("command", COMMANDS)
def test_command(sexton, command):
    assert_accepted(sexton, command)


def test_help(sexton):
    overview = sexton.run("--help").stdout
    topics = re.findall(r"^  ([a-z-]+)  ", overview, re.MULTILINE)
    assert {"retain", "dead-letters"} <= set(topics)
    pages = [overview, *(sexton.run(topic, "--help").stdout for topic in topics)]
    examples = [each for page in pages for each in commands(page.partition("Examples:")[2])]
    assert len(examples) > len(topics)
    for command in examples:
        assert_accepted(sexton, command)


def test_the_first_config_does_what_it_says(db, sexton):
    db.execute("CREATE TABLE workflows (id INT PRIMARY KEY, status TEXT, finished_at DATE)")
    db.execute("CREATE TABLE steps (id INT PRIMARY KEY, workflow_id INT)")
    db.execute("CREATE TABLE reviews (id INT PRIMARY KEY, workflow_id INT, closed_at DATE)")
    db.execute("INSERT INTO workflows VALUES (1, 'ok', '2020-01-01'), (2, 'failed', '2020-01-01')")
    db.execute("INSERT INTO steps VALUES (1, 1), (2, 2)")
    db.execute("INSERT INTO reviews VALUES (1, 2, NULL)")
    (sexton.folder / "sexton.yaml").write_text(blocks(ROOT / "docs/reference/config.md", "yaml")[0])
    result = sexton.run("retain", "--yes", "--json", env={"DATABASE_URL": db.url}).expect(0)
    assert result.changes == {("workflows", "deleted"): 1, ("steps", "deleted"): 1}
    assert result.json["blocked"] == 1


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def links(page):
    """The file and the anchor of each link that stays inside the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_links_resolve(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    listed = {path for path, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} <= listed


def test_the_architecture_page_names_code_that_exists():
    text = " ".join(prose(ROOT / "docs/architecture.md").split())
    paths = set(re.findall(r"`(src/[^`]*)`", text))
    assert not [path for path in paths if not (ROOT / path).exists()]
    assert {f"src/{each.name}" for each in (ROOT / "src").iterdir() if each.is_dir()} <= paths
    missing = [
        f"{name} in {path}"
        for name, path in re.findall(r"`([\w:]+)` in `(src/[^`]*)`", text)
        if not all(
            re.search(rf"\b{part}\b", (ROOT / path).read_text()) for part in name.split("::")
        )
    ]
    assert not missing
