"""Finds the source from which upstream's installed libraries were built."""

import re
import tempfile
from pathlib import Path

from harness.cache import installed
from harness.debian import download_source
from harness.tools import HarnessError, note, run
from patching.patches import PARTS

VERSION_FILE = "cmake/Modules/LLVMVersion.cmake"
# Upstream keeps this entry point out of its libraries, so it is compiled with the patched files.
SCANNER = "clang/tools/clang-scan-deps/ClangScanDeps.cpp"
# libc++'s support library also uses parts of LLVM's libc.
KEPT = [*(folder for folder in PARTS.values() if not folder.startswith("libcxx")),
        "libcxx", "libcxxabi/include", "libc", str(Path(SCANNER).parent), VERSION_FILE]
LIBRARIES = ["libLLVMSupport.a", "libclangBasic.a", "liblldELF.a"]
ELSEWHERE = "name a folder with their source in -DBISHENG_UPSTREAM_SOURCE="


def _source_package(upstream: Path) -> tuple[str, str]:
    """The name and version of Debian's source package for the libraries."""
    try:
        owners = run(["dpkg-query", "--search",
                      *((upstream / "lib" / name).resolve() for name in LIBRARIES)])
    except HarnessError as error:
        raise HarnessError(f"the libraries in {upstream} are not Debian's; {ELSEWHERE}") from error
    packages = [line.partition(": ")[0] for line in owners.splitlines()]
    sources = set(run(["dpkg-query", "--show", "--showformat",
                       r"${source:Package} ${source:Version}\n", *packages]).splitlines())
    if len(sources) != 1:
        raise HarnessError(f"{', '.join(packages)} come from different sources "
                           f"({', '.join(sorted(sources))}); upgrade them together")
    name, version = sources.pop().split()
    return name, version


def _unpack(package: str, version: str, into: Path, folders: list[str]) -> None:
    note(f"Fetching Debian's source of {package} {version}")
    with tempfile.TemporaryDirectory(dir=into.parent) as name:
        work = Path(name)
        try:
            download_source(f"{package}={version}", work)
        except HarnessError as error:
            raise HarnessError(f"{error}\nCannot fetch the source of the installed libraries. If "
                               "Debian has replaced that version, upgrade them. Without a "
                               f"network, {ELSEWHERE}") from error
        # This applies Debian's own patches.
        run(["dpkg-source", "--extract", "--no-copy", *work.glob("*.dsc"), "tree"], work)
        for kept in folders:
            (into / kept).parent.mkdir(parents=True, exist_ok=True)
            (work / "tree" / kept).rename(into / kept)


def debian_source(upstream: Path, name: str, folders: list[str]) -> Path:
    """Returns a folder of the cache with those parts of the libraries' source."""
    package, version = _source_package(upstream)
    return installed(f"{name}{package}-{version.rpartition(':')[2]}",
                     lambda into: _unpack(package, version, into, folders), holds=folders)


def _version(file: Path, pattern: str) -> str:
    text = file.read_text() if file.is_file() else ""
    numbers = [re.search(pattern.format(f"LLVM_VERSION_{part}"), text)
               for part in ("MAJOR", "MINOR", "PATCH")]
    if not all(numbers):
        raise HarnessError(f"cannot read LLVM's version from {file}")
    return ".".join(number[1] for number in numbers if number)


def find_source(upstream: Path, given: Path | None) -> Path:
    """Returns `given`, or else Debian's source, once it is known to fit the libraries."""
    source = given or debian_source(upstream, "", KEPT)
    of_source = _version(source / VERSION_FILE, r"set\({} (\d+)\)")
    of_libraries = _version(upstream / "include/llvm/Config/llvm-config.h", r"#define {} (\d+)")
    if of_source != of_libraries:
        raise HarnessError(f"the source in {source} is LLVM {of_source}, but the libraries in "
                           f"{upstream} are {of_libraries}; patched files would not fit them")
    return source
