"""Runs clang-tidy on every file of a build, except those that have passed as they are now.

A pass is remembered outside the checkout, under a hash of the tool's version and settings, the
compiler's flags, and the contents of the file and of all that it includes.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The first version that passes over system headers, which makes it three times as fast.
TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sexton/tidy"

# Half of the time for a file would go to reading these.
COMMON_HEADERS = (
    *("algorithm", "array", "chrono", "deque", "filesystem", "functional", "map", "memory"),
    *("mutex", "optional", "set", "span", "string", "variant", "vector", "fmt/format.h"),
)


def precompile(build: Path) -> None:
    header = build / "common.h"
    header.write_text("".join(f"#include <{each}>\n" for each in COMMON_HEADERS))
    flags = ["-std=c++20", "-DFMT_SHARED", "-fpch-instantiate-templates", "-x", "c++-header"]
    subprocess.run(["clang++-22", *flags, header, "-o", build / "common.pch"], check=True)


@functools.cache
def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@functools.cache
def tool_version() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True).splitlines()[0]


def fingerprint(entry: dict[str, str]) -> str:
    command = shlex.split(entry["command"])
    flags = command[: command.index("-o")]
    rule = subprocess.check_output([*flags, "-M", entry["file"]], cwd=entry["directory"], text=True)
    included = [Path(name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    settings = [folder / ".clang-tidy" for folder in Path(entry["file"]).parents]
    files = included + [file for file in settings if file.exists()]
    text = "\n".join([tool_version(), *flags, *(f"{file} {digest(file)}" for file in files)])
    return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def check(build: Path, entry: dict[str, str]) -> bool:
    passed = PASSES / fingerprint(entry)
    if passed.exists():
        return True
    command = [TIDY, "--quiet", f"-p={build}", "--extra-arg=-Wno-unknown-warning-option"]
    command += ["--extra-arg=-include-pch", f"--extra-arg={build.resolve() / 'common.pch'}"]
    done = subprocess.run([*command, entry["file"]], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, end="", flush=True)
        return False
    passed.touch()
    return True


def main(build: Path) -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    PASSES.mkdir(parents=True, exist_ok=True)
    precompile(build)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(functools.partial(check, build), entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
