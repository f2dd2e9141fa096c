"""Installs the tarball, the Debian package and the image, each in a root of its own.

The roots share the machine's network, so that they reach the tests' servers on loopback.
"""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from program import ROOT, TIMEOUT_S, Program

Word = str | Path


def run(*command: Word, **options: Any) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


class Rooted(Program):
    """Runs `program` in `root`, which is read-only. `folder` is /work there, and /tmp is empty."""

    def __init__(self, root: Path, program: str, folder: Path) -> None:
        super().__init__(Path("bwrap"), folder)
        for name in ("dev", "proc", "tmp", "work"):
            (root / name).mkdir(exist_ok=True)
        self._words: list[Word] = [
            *("--die-with-parent", "--ro-bind", root, "/", "--dev", "/dev", "--proc", "/proc"),
            *("--tmpfs", "/tmp", "--bind", folder, "/work", "--chdir", "/work", program),
        ]

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen[str]:
        return super().start(*self._words, *arguments, **options)


def install_deb(package: Path, root: Path) -> None:
    """Has dpkg install it in a root with only what it declares, copied from this machine."""
    for name in ("bin", "lib", "lib64", "sbin"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    names = _with_dependencies(run("dpkg-deb", "--field", package, "Depends").stdout)
    for line in run("dpkg-query", "--listfiles", *names).stdout.splitlines():
        file = Path(line)
        is_needed = re.match(r"/(?!usr/share/(doc|locale|man|perl))", line)
        if is_needed and (file.is_file() or file.is_symlink()):
            copy = root / file.relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(copy):
                shutil.copy(file, copy, follow_symlinks=False)
    state = root / "var/lib/dpkg"
    for name in ("info", "updates"):
        (state / name).mkdir(parents=True)
    (state / "status").write_text(run("dpkg-query", "--status", *names).stdout)
    options = [f"--root={root}", f"--log={state}/log", "--force-not-root", "--force-bad-path"]
    run("dpkg", *options, "--install", package)


def _with_dependencies(depends: str) -> list[str]:
    """The installed packages that satisfy a Depends field, and theirs in turn."""
    fields = "${db:Status-Status};${Package};${Pre-Depends},${Depends}\n"
    rows = (line.split(";") for line in run("dpkg-query", "-Wf", fields).stdout.splitlines())
    installed = {name: needs for status, name, needs in rows if status == "installed"}
    found, pending = [], depends.split(",")
    while pending:
        choices = re.findall(r"(?:^|\|)\s*([\w.+-]+)", pending.pop())
        name = next((each for each in choices if each in installed), None)
        if name and name not in found:
            found.append(name)
            pending += installed[name].split(",")
    return found


class Image:
    """Built and run by Buildah, which needs no daemon. It is stored in `folder`."""

    def __init__(self, tarball: Path, folder: Path) -> None:
        store = [f"--root={folder}/store", f"--runroot={folder}/run", "--storage-driver=vfs"]
        self._buildah = ["buildah", *store]
        options = ["--isolation=chroot", "--pull-never", "--tag=sexton"]
        run(*self._buildah, "build", *options, "-f", ROOT / "packaging/Dockerfile", tarball.parent)
        described = run(*self._buildah, "inspect", "--type=image", "sexton").stdout
        self.config = json.loads(described)["OCIv1"]["config"]
        self._container = run(*self._buildah, "from", "--pull-never", "sexton").stdout.strip()

    def run(self, words: Sequence[str], env: Mapping[str, str], mounts: Mapping[str, Path]) -> str:
        return run(*self._command(words, env, mounts), timeout=TIMEOUT_S).stdout

    @contextmanager
    def running(
        self, words: Sequence[str], env: Mapping[str, str], mounts: Mapping[str, Path]
    ) -> Iterator[None]:
        with subprocess.Popen(self._command(words, env, mounts)) as process:
            try:
                yield
                assert process.poll() is None
            finally:
                process.terminate()  # Buildah then kills the container

    def remove(self) -> None:
        run(*self._buildah, "rmi", "--all", "--force")

    def _command(
        self, words: Sequence[str], env: Mapping[str, str], mounts: Mapping[str, Path]
    ) -> list[str]:
        options = [f"--env={name}={value}" for name, value in env.items()]
        options += [f"--volume={source}:{target}:ro" for target, source in mounts.items()]
        command = [*self.config["Entrypoint"], *(words or self.config["Cmd"])]
        start = [*self._buildah, "run", "--isolation=chroot", "--cap-drop=all"]
        return [*start, *options, self._container, "--", *command]
