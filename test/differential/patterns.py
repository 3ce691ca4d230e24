"""Checks programs of library idioms against stock clang at -O0."""

import re
import shutil
import tempfile
from pathlib import Path
from random import Random

from differential.generator import patterns
from differential.session import PASSED, Compiler, Session, Verdict, attempt, failed
from harness.targets import AARCH64, AVX2, SSE2, Target
from harness.tools import HarnessError, quote

_TARGETS = (SSE2, AARCH64, AVX2, AARCH64)
# One of each row.
_OPTIONS = [["-O2", "-O2", "-O3"], ["-g", "", ""], ["-flto", "-flto=thin", "", "", "", ""],
            ["-fPIC", ""], ["-fno-strict-aliasing", "-fno-math-errno", "", "", ""],
            ["-mllvm -bisheng-ignore-costs -Wl,-mllvm,-bisheng-ignore-costs", ""]]


def _output(compiler: Compiler, target: Target, flags: list[str],
            folder: Path) -> tuple[list[str], str]:
    """Returns the lines that the program prints, and the compiler's remarks."""
    command = [*compiler.command(target, flags), "program.cpp", "-lstdc++", "-lm", "-o", "program"]
    (folder / "build.sh").write_text(quote(command) + "\n")
    built = attempt(command, 120, folder)
    if built.status:
        raise HarnessError(f"the compiler {built.describe()}: {built.errors[-1500:]}")
    ran = attempt([*target.emulator, "./program"], 60, folder)
    if ran.status:
        raise HarnessError(f"the program {ran.describe()}")
    return ran.output.split(), built.errors


def run_suite(session: Session, count: int) -> None:
    def check(number: int) -> tuple[Target, Verdict, list[str]]:
        random = Random(f"{session.seed}/patterns/{number}")
        target = _TARGETS[number % len(_TARGETS)]
        text, kinds = patterns.generate(random)
        flags = " ".join(map(random.choice, _OPTIONS)).split()
        with tempfile.TemporaryDirectory() as name:
            folder, remarks = Path(name), ""
            (folder / "program.cpp").write_text(text)
            try:
                expected, _ = _output(session.stock, target, ["-O0"], folder)
                found, remarks = _output(session.ours, target, [*flags, "-Rpass=bisheng"], folder)
                fault = ", ".join(f"case {index} ({kind}) differs"
                                  for index, kind in enumerate(kinds)
                                  if found[index] != expected[index])
            except HarnessError as error:
                fault = str(error)
            verdict = PASSED
            if fault:
                kept = session.failures / f"patterns-{session.seed}-{number}"
                shutil.copytree(folder, kept, dirs_exist_ok=True)
                verdict = failed(f"program {number} ({target.name} {' '.join(flags)}): "
                                 f"{fault}\n  {kept}")
        return target, verdict, re.findall(r"\[-Rpass=bisheng-(.+)\]", remarks)

    for target, verdict, changes in session.map(check, range(count)):
        session.record(verdict)
        session.reached.update((name, target.architecture) for name in changes)
    reached = session.reached.items()
    print("  changed: " + ", ".join(f"{name} {times} on {architecture}"
                                    for (name, architecture), times in sorted(reached)))
