"""Unpacks Debian packages of any architecture, without root or installing them."""

import subprocess
import tarfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from harness.tools import run


def unpack(packages: Mapping[str, Sequence[str]], into: Path,
           keeps: Callable[[str], object] | None = None) -> None:
    """Unpacks the packages listed for each architecture at into/<architecture>.

    `keeps` chooses among their files, by path.
    """
    state = into / "apt"
    (state / "lists/partial").mkdir(parents=True)
    settings = {
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": "/dev/null",
        "Dir::Cache": state,
        "APT::Architectures": ",".join(packages),
        "Acquire::Languages": "none",
        "Acquire::Retries": 3,
    }
    apt = ["apt-get", "-qq"]
    for name, value in settings.items():
        apt += ["-o", f"{name}={value}"]
    names = [f"{name}:{arch}" for arch in packages for name in packages[arch]]
    run([*apt, "update"])
    run([*apt, "download", *names], state)
    for package in sorted(state.glob("*.deb")):
        arch = package.stem.rpartition("_")[2]
        if keeps:
            _extract_some(package, into / arch, keeps)
        else:
            run(["dpkg-deb", "--extract", package, into / arch])


def _extract_some(package: Path, into: Path, keeps: Callable[[str], object]) -> None:
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package],
                          stdout=subprocess.PIPE) as source:
        with tarfile.open(fileobj=source.stdout, mode="r|", bufsize=1 << 16) as files:
            for member in files:
                if member.isfile() and keeps(member.name):
                    files.extract(member, into)
    package.unlink()
