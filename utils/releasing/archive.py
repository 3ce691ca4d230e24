"""Packs a release: the everyday build's files for the targets, with a host's programs."""

import argparse
import hashlib
import re
import shutil
import zipfile
from pathlib import Path

from harness.cache import replacing, write_text
from harness.tools import ROOT, run
from package import Package
from releasing.hosts import DEBIAN_LIBRARIES, MINGW, MINGW_GCC, Host
from releasing.upstream import DEBIAN

CHECKSUMS = Path("share/bisheng/SHA256SUMS")


def _linked_in(host: Host) -> list[Path]:
    """Debian's copy of each library in the programs, whose package has its licence."""
    everywhere = [DEBIAN / "lib/libLLVMSupport.a", DEBIAN_LIBRARIES / "libzstd.a"]
    if host.is_windows:
        return [*everywhere, host.zlib, MINGW_GCC / "libstdc++.a",
                Path("/usr") / MINGW / "lib/libwinpthread.a"]
    return [*everywhere, DEBIAN_LIBRARIES / "libz.a", DEBIAN_LIBRARIES / "libjemalloc_pic.a",
            Path("/usr/lib/gcc/x86_64-linux-gnu/12/libstdc++.a")]


class Release(Package):
    def __init__(self, host: Host, everyday: Path, prefix: Path) -> None:
        super().__init__(argparse.Namespace(source=ROOT, build=everyday, prefix=prefix,
                                            linked_in=_linked_in(host)))
        self.host = host

    def add_program(self, built: str, name: Path) -> None:
        suffix = self.host.suffix
        run([DEBIAN / "bin/llvm-strip", "--strip-unneeded", self.host.programs / (built + suffix),
             "-o", self.claim(name.with_name(name.name + suffix))])

    def add_host_binary(self, source: Path, name: Path) -> None:
        # lib/ has Debian's LLVMgold.so and libomp.so, which need Debian's other libraries.
        if name.parts[0] != "lib":
            self.add_program("upstream-" * (name.parts[0] == "libexec") + source.resolve().name,
                             name)

    def add_link(self, name: Path, target: Path) -> None:
        if not self.host.is_windows:
            super().add_link(name, target)
        elif name.name in ("clangd", "clang-tidy"):
            self.add_program(name.name, name)
        else:
            self.add_program("bisheng-alias" if target.name == "clang" else target.name, name)

    def add_checksums(self) -> None:
        files = [name for name in sorted(self.names)
                 if not (self.options.prefix / name).is_symlink()]
        self.claim(CHECKSUMS).write_text(
            "".join(_checksum_line(self.options.prefix / name, name) for name in files))


def _checksum_line(file: Path, name: Path) -> str:
    return f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {name}\n"


def archive_of(host_name: str, folder: Path) -> Path:
    version = re.search(r"OpenBiSheng VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert version
    kind = "zip" if host_name == "windows" else "tar.xz"
    return folder / f"bisheng-{version[1]}-x86_64-{host_name}.{kind}"


def pack(host: Host, everyday: Path, archive: Path) -> None:
    staging = host.folder / "package"
    shutil.rmtree(staging, ignore_errors=True)
    top = archive.name.removesuffix(".zip").removesuffix(".tar.xz")
    release = Release(host, everyday, staging / top)
    release.add_toolchain()
    release.add_documents()
    release.add_licences()
    release.add_checksums()
    release.add_manifest()
    with replacing(archive) as draft:
        if host.is_windows:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as packed:
                for name in sorted(release.names):
                    packed.write(staging / top / name, top / name)
        else:
            run(["tar", "--create", "--file", draft, "--use-compress-program=xz -T0", "--sort=name",
                 "--owner=0", "--group=0", top], staging)
    write_text(archive.with_name(archive.name + ".sha256"),
               _checksum_line(archive, Path(archive.name)))
