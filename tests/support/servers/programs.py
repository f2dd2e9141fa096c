"""Finds the servers' programs: the system's own, or conda-forge's and Maven's in a cache."""

import errno
import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path


def system_program(name: str) -> Path:
    """Also looks where Debian keeps daemons, which is not on a normal user's PATH."""
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [*map(str, postgres), os.environ["PATH"], "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise FileNotFoundError(errno.ENOENT, "Not installed; scripts/test installs it", name)
    return Path(found)


def conda_bin(package: str) -> Path:
    """The bin folder of an environment with `package`, which is installed on first use."""
    return _cached(_prefix(package), lambda prefix: _install(package, prefix)) / "bin"


def kafka_classpath() -> str:
    """The jars that pom.xml names, which are fetched on first use."""
    return _classpath("kafka", Path(__file__).with_name("pom.xml"))


def debezium_classpath() -> str:
    """The same for Kafka Connect and Debezium."""
    return _classpath("debezium", Path(__file__).with_name("debezium.pom.xml"))


def _classpath(name: str, pom: Path) -> str:
    def fetch(folder: Path) -> None:
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        command = ["mvn", "--quiet", "--batch-mode", f"--file={pom}", goal]
        subprocess.run([*command, f"-DoutputDirectory={folder}"], check=True, umask=0o022)

    digest = hashlib.sha256(pom.read_bytes()).hexdigest()[:12]
    return f"{_cached(_cache() / name / digest, fetch)}/*"


def _cached(folder: Path, make: Callable[[Path], None]) -> Path:
    folder.parent.mkdir(parents=True, exist_ok=True)
    finished = folder / ".installed"
    with (folder.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            finished.touch()
    return folder


def conda_offers(package: str) -> bool:
    return shutil.which("micromamba") is not None or (_prefix(package) / ".installed").exists()


def _prefix(package: str) -> Path:
    return _cache() / "conda" / package.replace("=", "-")


def _install(package: str, prefix: Path) -> None:
    if shutil.which("micromamba") is None:
        raise FileNotFoundError(f"{package} comes from conda-forge, which needs micromamba")
    channel = ["--override-channels", "--channel", "conda-forge"]
    command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix), *channel]
    subprocess.run([*command, package], check=True, umask=0o022)


def _cache() -> Path:
    # Root runs the servers as `nobody`, who cannot enter root's home.
    if os.geteuid() == 0:
        return Path("/var/cache/sexton")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sexton"
