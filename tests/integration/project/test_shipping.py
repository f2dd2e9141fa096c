"""Installed from a clone, outside the checkout, Sexton is whole and runs."""

import gzip
import re
from pathlib import Path

import pytest

from artefacts import run
from program import ROOT, Program

SHIPPED = [
    "share/man/man1/sexton.1.gz",
    "share/bash-completion/completions/sexton",
    "share/fish/vendor_completions.d/sexton.fish",
    "lib/systemd/system/sexton.service",
    "share/sexton/sexton.schema.json",
    "share/sexton/monitoring/alerts.yaml",
    "share/sexton/monitoring/grafana.json",
    "share/doc/sexton/copyright",
    "share/doc/sexton/docs/reference/config.md",
]


def assert_whole(prefix):
    for name in SHIPPED:
        assert (prefix / name).stat().st_size > 100
    assert b".SH COMMANDS" in gzip.decompress((prefix / SHIPPED[0]).read_bytes())


def test_a_clone(build, tmp_path):
    """Built like the programs under test, so that it finds their objects in ccache."""
    cache = (build / "CMakeCache.txt").read_text()
    names = r"CMAKE_BUILD_TYPE|CMAKE_CXX_FLAGS(?:_RELEASE)?|SEXTON_[A-Z]+"
    options = [f"-D{each}" for each in re.findall(rf"^(?:{names}):.*", cache, re.MULTILINE)]
    clone, folder = tmp_path / "clone", build.relative_to(ROOT.resolve())
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    if folder == Path("build"):
        run(clone / "scripts/build", *options)
    else:
        steps = 'source scripts/common.sh && configure "$@" && compile "$1" sexton'
        run("bash", "-c", steps, "bash", folder, *options, cwd=clone)
    prefix = tmp_path / "the prefix"
    run("cmake", "--install", clone / folder, "--prefix", prefix)
    run("rm", "-rf", clone)
    assert_whole(prefix)
    with Program(prefix / "bin/sexton", tmp_path) as sexton:
        assert sexton.run("demo", "--json").expect(0).json["complete"]
    unit = prefix / SHIPPED[3]
    assert str(unit) not in run("systemd-analyze", "verify", "--man=no", unit).stderr
    run("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)


def test_the_man_page_has_every_command_and_option(sexton):
    page = sexton.run("generate", "man").expect(0).stdout
    shown = run("man", "--warnings", "-l", "-", input=page, env={"MANWIDTH": "200"})
    assert shown.stderr == ""
    for command in re.findall(r"^  ([a-z-]+)  ", sexton.run("--help").stdout, re.MULTILINE):
        if not command.startswith("-"):
            assert f"\n   sexton {command}\n" in shown.stdout
            for option in re.findall(r"^  (--[a-z-]+)", sexton.run(command, "-h").stdout, re.M):
                assert option in shown.stdout


# Each prints what its shell offers for the line in $1.
OFFERS = {
    "bash": """source ./script; read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _sexton; printf '%s\n' "${COMPREPLY[@]}" """,
    "fish": "source ./script; complete --do-complete $argv[2] | cut -f1",
    # zsh completes only on a terminal.
    "zsh": """zmodload zsh/zpty; cp script _sexton; zpty shell zsh -f
        zpty -w shell 'fpath+=$PWD; autoload compinit; compinit -uD; bindkey -e'
        zpty -w shell "alias sexton='print -l -- offered'; setopt complete_aliases"
        zpty -w shell "$1"$'\t'; zpty -r shell shown $'*offered\r\n*\n*%*'
        print -l -- ${${(f)${shown//$'\r'}}[-2]}""",
}


@pytest.mark.parametrize("shell", OFFERS)
@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("sexton ret", "retain"),
        ("sexton --db erase hold rel", "release"),
        ("sexton erase user 1 --miss", "--missing-ok"),
        ("sexton graph --format m", "mermaid"),
    ],
)
def test_completion(sexton, shell, line, word):
    (sexton.folder / "script").write_text(sexton.run("generate", shell).expect(0).stdout)
    env = {"HOME": sexton.folder, "TERM": "dumb", "PATH": "/usr/bin:/bin", "PS1": "%%"}
    done = run(shell, "-c", OFFERS[shell], shell, line, cwd=sexton.folder, env=env, timeout=60)
    assert done.stdout.split() == [word]
