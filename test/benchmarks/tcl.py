"""Tcl's interpreter, as a further program that has more code than SQLite."""

import shlex
from pathlib import Path

from benchmarks.applications import Application
from benchmarks.suites import HERE
from harness.cache import installed
from harness.objects import Source
from harness.packages import debian_source
from harness.tools import STOCK_CLANG, find_program, note, run


def _configure(folder: Path) -> None:
    """Records the commands of a build, which generates no file."""
    source = debian_source("tcl8.6")
    note("Configuring Tcl")
    folder.mkdir()
    run([source / "unix/configure", f"CC={find_program(STOCK_CLANG)}", "--disable-shared",
         "--disable-threads", "--disable-load"], folder)
    (folder / "commands").write_text(
        run(["make", "-n", f"TCL_LIBRARY={source / 'library'}", "tclsh"], folder))


def application() -> Application:
    folder = installed("sources/tcl-build", _configure)
    sources = []
    for line in (folder / "commands").read_text().replace("\\\n", " ").splitlines():
        words = shlex.split(line) if " -c " in line else [""]
        if words[-1].endswith(".c"):
            flags = tuple(word for word in words if word.startswith(("-D", "-I")))
            sources.append(Source(Path(words[-1]), (*flags, f"-I{folder}")))
    script, pages = HERE / "programs/pages.tcl", debian_source("tcl8.6") / "doc"
    return Application("tcl", tuple(sources), [script, f"{pages}/[A-C]*.3"],
                       [script, f"{pages}/[c-e]*.n"], ("-lm", "-lz"))
