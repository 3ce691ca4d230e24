"""Builds random programs of several files with LTO and without, and compares them with stock's."""

import re
import shutil
import tempfile
import textwrap
from collections import Counter
from pathlib import Path
from random import Random

from differential.generator import calls
from differential.session import PASSED, Compiler, Session, Verdict, attempt, failed
from harness.targets import AARCH64, SSE2, Target
from harness.tools import HarnessError, quote

# What a remark says, for each transformation that these programs must reach.
_REMARKS = {
    "predict": "guessed the likelihood", "inlining": r"^(?!plain).* of size \d+ inlined into",
    "partial-inlining": "^(?!plain).* has its early path inlined",
    "specialize": "specialized for its constants",
    "prefetch": "of the loop's addresses", "plt-inlining": "is called without its stub",
    "import": "is imported", "block-layout": "ordered the blocks",
    "small-switch": "becomes comparisons",
    "inlining without LTO": r"^plain: .* of size \d+ inlined into .*: (the call's|a )",
    "partial-inlining without LTO": "^plain: .* has its early path inlined"}
_ONLY_ON_X86 = ["small-switch"]
# With fewer programs, one of those could be missed by chance.
_ENOUGH_FOR_COVERAGE = 16
# One of each row. The last makes the cost models take what they would turn down.
_OPTIONS = [["-flto", "-flto=thin"], ["-O2", "-O2", "-O3"], ["-g", "", ""], ["-fPIC", "-fPIE"],
            ["-fstack-protector-strong", "-fno-strict-aliasing", ""],
            ["-inline-factor=1000", "", ""], ["-Wl,-mllvm,-bisheng-ignore-costs"] * 3 + [""]]


def _output(compiler: Compiler, target: Target, flags: list[str], sources: list[str],
            folder: Path) -> tuple[str, str]:
    """Returns what the program prints, and what its build did."""
    command = [*compiler.command(target, flags, static=False), *sources, "library.so", "-lstdc++",
               "-Wl,-z,now,-rpath,."]
    (folder / "build.sh").write_text(quote(command) + "\n")
    built = attempt(command, 60, folder)
    ran = built if built.status else attempt([*target.emulator, "./a.out"], 20, folder)
    if ran.status:
        raise HarnessError(f"{compiler.program} or its program {ran.describe()}\n"
                           + ran.errors[-1500:])
    return ran.output, built.output + built.errors


def check_program(session: Session, files: dict[str, str], target: Target, flags: list[str],
                  folder: Path) -> set[str]:
    """Returns the transformations that changed the program."""
    for name, text in files.items():
        (folder / name).write_text(text)
    *sources, library = files
    attempt([*session.stock.command(target, ["-shared", "-fPIC"], static=False), library,
             "-o", "library.so"], 60, folder)
    expected, _ = _output(session.stock, target, ["-O0"], sources, folder)
    remarks = ""
    for label, options in (("", flags), ("plain: ", [*flags, "-fno-lto"])):
        found, said = _output(session.ours, target, [*options, "-Rpass=bisheng"], sources, folder)
        if found != expected:
            raise HarnessError(f"it printed {found.strip()}, not {expected.strip()}")
        remarks += textwrap.indent(said, label)
    return {name for name, pattern in _REMARKS.items() if re.search(pattern, remarks, re.MULTILINE)}


def run_suite(session: Session, count: int) -> None:
    def check(number: int) -> tuple[Verdict, list[tuple[str, str]]]:
        target = (SSE2, AARCH64)[number % 2]
        random = Random(f"{session.seed}/links/{number}")
        files = calls.generate(random)
        flags = " ".join(random.choice(row) for row in _OPTIONS).split()
        with tempfile.TemporaryDirectory() as folder:
            try:
                reached = check_program(session, files, target, flags, Path(folder))
            except HarnessError as error:
                kept = session.failures / f"link-{session.seed}-{number}"
                shutil.copytree(folder, kept, dirs_exist_ok=True)
                return failed(f"{kept}: {error}"), []
        return PASSED, [(name, target.architecture) for name in reached]

    changed: Counter[tuple[str, str]] = Counter()
    for verdict, more in session.map(check, range(count)):
        session.record(verdict)
        changed.update(more)
    for name in _REMARKS:
        for architecture in [SSE2.architecture,
                             *[AARCH64.architecture] * (name not in _ONLY_ON_X86)]:
            print(f"  {name} changed {changed[name, architecture]} programs on {architecture}")
            if session.cases >= _ENOUGH_FOR_COVERAGE and not changed[name, architecture]:
                session.record(failed(f"no program reached {name} on {architecture}"))
