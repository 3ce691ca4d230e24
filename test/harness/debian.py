"""Unpacks Debian packages of any architecture, without root or installing them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.tools import run


def unpack(packages: Mapping[str, Sequence[str]], into: Path) -> None:
    """Unpacks the packages listed for each architecture at into/<architecture>."""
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
        run(["dpkg-deb", "--extract", package, into / arch])
