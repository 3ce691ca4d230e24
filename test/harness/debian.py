"""Unpacks Debian packages of any architecture, without root or installing them."""

import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from harness.tools import run


def _private_apt(state: Path, more: Mapping[str, object]) -> list[str]:
    """Returns the start of a command for an apt that keeps its lists in `state`."""
    (state / "lists/partial").mkdir(parents=True)
    settings = {
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": "/dev/null",
        "Dir::Cache": state,
        "Acquire::Languages": "none",
        "Acquire::Retries": 3,
        **more,
    }
    apt = ["apt-get", "-qq"]
    for name, value in settings.items():
        apt += ["-o", f"{name}={value}"]
    run([*apt, "update"])
    return apt


def download_source(package: str, into: Path) -> None:
    """Puts a source package's files in an empty folder, from the archives that apt uses."""
    archives = run(["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main",
                    "Origin: Debian", "Component: main", "Identifier: Packages"])
    (into / "sources.list").write_text("\n".join(sorted(set(archives.splitlines()))))
    apt = _private_apt(into, {"Dir::Etc::SourceList": into / "sources.list",
                              "Dir::Etc::SourceParts": "-"})
    run([*apt, "source", "--download-only", package], into)


def unpack_source(package: str, into: Path, folders: Sequence[str] = ()) -> None:
    """Unpacks a source package as its authors released it, or only some top folders."""
    with tempfile.TemporaryDirectory() as name:
        download_source(package, Path(name))
        into.mkdir(parents=True)
        release, = (each for each in Path(name).glob("*.orig.tar.*") if each.suffix != ".asc")
        run(["tar", "--strip-components=1", "-xf", release, "--wildcards",
             "--no-wildcards-match-slash", *(f"*/{folder}" for folder in folders)], into)


def unpack(packages: Mapping[str, Sequence[str]], into: Path,
           keeps: Callable[[str], object] | None = None) -> None:
    """Unpacks the packages listed for each architecture at into/<architecture>.

    `keeps` chooses among their files, by path.
    """
    state = into / "apt"
    apt = _private_apt(state, {"APT::Architectures": ",".join(packages)})
    names = [f"{name}:{arch}" for arch in packages for name in packages[arch]]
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
