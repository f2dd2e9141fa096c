"""Runs each `console` block of the README and the manual, and compares the output.

A page starts in an empty folder with the example shop in shop.db, and its blocks run in order.
A block that follows `<!-- save as NAME -->` is written to that file. A line of `...` in the
expected output stands for any lines. Times, durations, UUIDs and the folder may differ.
"""

import contextlib
import os
import re
import subprocess

import pytest
from test_docs import PAGES

from program import ROOT, TIMEOUT_S
from servers.redis import Redis

BLOCK = re.compile(r"^(?:<!-- save as (\S+) -->\n)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)

# The folder that the manual shows.
FOLDER = "/tmp/shop"

VARIABLE = {
    "TIME": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?Z?",
    "ARCHIVE_NAME_AND_SIZE": r"\d{8}T\d{6}Z-[0-9a-f]{8} +\d+ +[\d,]+",
    "UUID": r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "HASH": r"\b[0-9a-f]{64}\b",
    "BATCHES": r"\d+ batch(es)?",
    "DURATION": r"\b\d+(\.\d+)?m?s\b",
}


def steady(text):
    for name, pattern in VARIABLE.items():
        text = re.sub(pattern, name, text)
    return [line.split() for line in text.strip().splitlines()]


def matches(expected, actual):
    lines = [
        "(?:.*\n)*" if words == ["..."] else re.escape(" ".join(words)) + "\n"
        for words in steady(expected)
    ]
    return re.fullmatch("".join(lines), "".join(" ".join(each) + "\n" for each in steady(actual)))


def output_of(command, folder, env):
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT_S,
        check=False,
    )
    return done.stdout.replace(str(folder), FOLDER)


def play(text, build, folder):
    """Yields each command of a page, with the output that the page shows and the real output."""
    env = {"PATH": f"{build}:{os.environ['PATH']}", "HOME": str(folder), "SEXTON": str(ROOT)}
    assert not output_of(f"sqlite3 shop.db < '{ROOT}/examples/shop/shop.sql'", folder, env)
    with contextlib.ExitStack() as servers:
        if "${REDIS_URL}" in text:
            # redis-cli needs the user's name.
            env["REDIS_URL"] = servers.enter_context(Redis()).url.replace("//:", "//default:")
        for name, language, body in BLOCK.findall(text):
            if name:
                (folder / name).write_text(body)
            elif language == "console":
                for command, shown in COMMAND.findall(body):
                    yield command, shown, output_of(command, folder, env)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "\n```console" in page.read_text()],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_the_output_is_real(page, build, tmp_path):
    with contextlib.closing(play(page.read_text(), build, tmp_path)) as steps:
        for command, shown, real in steps:
            assert matches(shown, real), f"$ {command}\n{real}"
