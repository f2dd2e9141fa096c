"""Finds the servers' programs: the system's own, or conda-forge's in a cache."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path


def system_program(name: str) -> Path:
    """Also looks where Debian keeps daemons, which is not on a normal user's PATH."""
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [*map(str, postgres), os.environ["PATH"], "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise FileNotFoundError(f"{name} is not installed; scripts/test installs it")
    return Path(found)


def conda_bin(package: str) -> Path:
    """The bin folder of an environment with `package`, which is installed on first use."""
    prefix = _prefix(package)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    finished = prefix / ".installed"
    with (prefix.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _install(package, prefix)
            finished.touch()
    return prefix / "bin"


def conda_offers(package: str) -> bool:
    return shutil.which("micromamba") is not None or (_prefix(package) / ".installed").exists()


def _prefix(package: str) -> Path:
    return _cache() / package.replace("=", "-")


def _install(package: str, prefix: Path) -> None:
    if shutil.which("micromamba") is None:
        raise FileNotFoundError(f"{package} comes from conda-forge, which needs micromamba")
    channel = ["--override-channels", "--channel", "conda-forge"]
    command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix), *channel]
    subprocess.run([*command, package], check=True, umask=0o022)


def _cache() -> Path:
    # Root runs the servers as `nobody`, who cannot enter root's home.
    if os.geteuid() == 0:
        return Path("/var/cache/sexton/conda")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sexton/conda"
