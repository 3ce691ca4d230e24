"""Copies the toolchain out of a build folder, as a tree that can be moved.

The build folder is a working toolchain with links to the host's LLVM. The copy
has the files themselves, the shared libraries that they need, and licences.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

TOOLCHAIN_FOLDERS = ["bin", "lib", "libexec", "share"]
DEVELOPER_TOOLS = ["bin/bisheng-opt", "bin/lit"]
TARGET_RUNTIMES = "lib/clang"
DOCUMENTS = Path("share/doc/bisheng")
MANIFEST = Path("share/bisheng/files.txt")
# Every Linux has these, and they must be the host's for plug-ins to load.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so")


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_elf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def needed_libraries(program: Path) -> dict[str, Path]:
    found = re.findall(r"^\s*(\S+) => (.+?)(?: \(0x\w+\))?$", run("ldd", program), re.MULTILINE)
    return {name: Path(path) for name, path in found if not SYSTEM_LIBRARIES.match(name)}


def debian_packages(files: list[Path]) -> dict[Path, str]:
    """Returns the name of the package that each file belongs to, where one does."""
    if not shutil.which("dpkg-query"):
        return {}
    # dpkg knows some of /usr/lib's files by their old home in /lib.
    paths = {str(f.resolve()).removeprefix(prefix): f for f in files for prefix in ("", "/usr")}
    search = subprocess.run(["dpkg-query", "--search", *paths], capture_output=True, text=True)
    owners = re.findall(r"^([^: ]+)\S*: (/.*)$", search.stdout, re.MULTILINE)
    return {paths[path]: package for package, path in owners}


def walk(root: Path, name: Path) -> Iterator[Path]:
    """Yields files and links, following only the links that lead out of root."""
    path = root / name
    if path.is_dir() and not stays_inside(root, name):
        for child in sorted(path.iterdir()):
            yield from walk(root, name / child.name)
    elif path.exists():
        yield name


def stays_inside(root: Path, name: Path) -> bool:
    if not (root / name).is_symlink():
        return False
    target = os.path.normpath(name.parent / (root / name).readlink())
    return not target.startswith(("/", ".."))


class Package:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.names: set[Path] = set()
        self.copies: dict[Path, Path] = {}
        self.libraries: dict[str, Path] = {}

    def claim(self, name: Path) -> Path:
        """Returns where to write name, with any earlier file out of the way."""
        self.names.add(name)
        path: Path = self.options.prefix / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        return path

    def add_link(self, name: Path, target: Path) -> None:
        self.claim(name).symlink_to(target)

    def add_file(self, source: Path, name: Path) -> None:
        if name.is_relative_to(TARGET_RUNTIMES) or not is_elf(source):
            shutil.copy(source, self.claim(name))
        elif first := self.copies.get(source.resolve()):
            self.add_link(name, Path(os.path.relpath(first, name.parent)))
        else:
            self.copies[source.resolve()] = name
            self.add_host_binary(source, name)

    def add_host_binary(self, source: Path, name: Path) -> None:
        copy = self.claim(name)
        run(self.options.strip, "--strip-unneeded", source, "-o", copy)
        search = "$ORIGIN/" + os.path.relpath(self.options.libraries, name.parent)
        if run("patchelf", "--print-rpath", copy).strip() != search:
            run("patchelf", "--set-rpath", search, copy)
        self.libraries |= needed_libraries(source)

    def add_toolchain(self) -> None:
        build: Path = self.options.build
        names = [name for folder in TOOLCHAIN_FOLDERS for name in walk(build, Path(folder))]
        # A program goes in under its own name, and then its aliases link to it.
        names.sort(key=lambda name: (build / name).resolve().name != name.name)
        for name in names:
            if str(name) in DEVELOPER_TOOLS:
                continue
            if stays_inside(build, name):
                self.add_link(name, (build / name).readlink())
            else:
                self.add_file(build / name, name)
        for soname, library in list(self.libraries.items()):
            self.add_file(library, self.options.libraries / soname)

    def add_documents(self) -> None:
        source = self.options.source
        for pattern in ("LICENSE*", "*.md", "docs/**/*.*"):
            for file in source.glob(pattern):
                self.add_file(file, DOCUMENTS / file.relative_to(source))

    def add_licences(self) -> None:
        folder = DOCUMENTS / "third-party"
        files = [*self.options.linked_in, *self.libraries.values()]
        packages = debian_packages(files)
        for file in files:
            package = packages.get(file)
            notice = Path(f"/usr/share/doc/{package}/copyright")
            if not notice.exists():
                print(f"warning: add the licence of {file} to {folder}", file=sys.stderr)
                continue
            self.add_file(notice, folder / f"{package}.txt")
            # Debian's notices give well-known licences by reference.
            for text in Path("/usr/share/common-licenses").iterdir():
                if bytes(text) in notice.read_bytes():
                    self.add_file(text, folder / "common-licenses" / text.name)
        if packages:
            columns = "--showformat=${Package}: ${source:Package} ${source:Version}\\n"
            sources = run("dpkg-query", "--show", columns, *packages.values())
            lines = sorted(set(sources.splitlines(keepends=True)))
            self.claim(folder / "SOURCES.txt").write_text(
                "These Debian packages were built from these Debian source packages.\n\n"
                + "".join(lines)
            )

    def add_manifest(self) -> None:
        self.claim(MANIFEST).write_text("".join(f"{name}\n" for name in sorted(self.names)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--source", "--build", "--prefix", "--libraries", "--strip"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--linked-in", type=Path, nargs="+", required=True)
    options = parser.parse_args()
    if not shutil.which("patchelf"):
        raise SystemExit("error: packaging needs patchelf")
    if not (options.build / "bin/clang").exists():
        raise SystemExit(f"error: nothing has been built in {options.build}")
    if options.prefix.resolve() == options.build.resolve():
        raise SystemExit("error: cannot install into the build folder itself")
    package = Package(options)
    try:
        package.add_toolchain()
        package.add_documents()
        package.add_licences()
        package.add_manifest()
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
