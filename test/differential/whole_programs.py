"""Checks generated programs of several files under -ipo."""

import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from differential.sharing.generate import generate
from differential.session import PASSED, Compiler, Session, Verdict, attempt, failed
from harness.targets import AARCH64, ARM32, AVX2, I686, SSE2, Target
from harness.tools import quote

_TARGETS = (AVX2, AARCH64, SSE2, AARCH64, AVX2, AARCH64, ARM32, AVX2, AARCH64, SSE2, I686)
_IGNORE_COSTS = "-bisheng-ignore-layout-costs"
_REMARK = re.compile(r"^--- !Passed\nPass: +bisheng-(\S+)\nName: +(\w+)", re.MULTILINE)
_MUST_BE_REACHED = (
    "alias-facts Apart", "array-padding InPlace", "devirtualize Closed", "devirtualize Guarded",
    "field-reorder InPlace", "struct-split Pool", "struct-split Single", "struct-split Static",
    "struct-split Tagged", "struct-split Growing")
# With fewer programs, one of those could be missed by chance.
_ENOUGH_FOR_COVERAGE = 130
_TRAITS = ("a member array", "an initial value", "new[] with a count", "posix_memalign",
           "subscripts that leave their rows", "subscripts that leave their member",
           "a far lower bound")
_ENOUGH_FOR_TRAITS = 2000


def _draw_mode(seed: int, number: int) -> list[str]:
    random = Random(f"{seed}/layouts/flags/{number}")
    mode = [random.choice(["-ipo"] * 6 + ["-ipo3", "-ipo-separate"]),
            *(flag for flag in ("-O3", "-g", "-fno-strict-aliasing", "-fPIC")
              if random.random() < 0.15)]
    # Splitting nearly always wins over reordering, so ten programs in 130 do without it.
    only_reorders = number // 10 % 13 == 12
    if only_reorders:
        mode.append("-fno-bisheng-struct-split")
    if random.random() < 0.7 or only_reorders:
        mode.append(f"-Wl,-mllvm,{_IGNORE_COSTS}")
    return mode


class Case:
    def __init__(self, seed: int, number: int, target: Target, mode: list[str]) -> None:
        self._number, self.target, self._mode = number, target, mode
        self.program, self.files = generate(seed, number, 4 if target in (ARM32, I686) else 8)
        self.reached: set[str] = set()

    def _script(self, compiler: Compiler, flags: list[str]) -> str:
        """Returns the commands that build and run the program."""
        def command(*options: str) -> list[str]:
            return compiler.command(self.target, [*self.program.flags, *options])

        sources = [name for name in self.files if not name.endswith(".h")]
        lines = []
        if sources[-1].startswith("native"):
            lines.append(quote([*command("-O1"), "-c", sources.pop()]))
            sources.append("native.o")
        lines.append(quote([*command(*flags), *sources, *["alias.ld"] * bool(self.program.script),
                            *["-lstdc++", "-lm"] * self.program.is_cxx]) + ' "$@"')
        return "\n".join(["set -e", *lines, quote([*self.target.emulator, "./a.out"]), ""])

    def check(self, session: Session) -> Verdict:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for file, text in (self.files | {
                    "alias.ld": self.program.script,
                    "stock.sh": self._script(session.stock, ["-O0"]),
                    "run.sh": self._script(session.ours, self._mode)}).items():
                (folder / file).write_text(text)
            expected = attempt(["sh", "stock.sh"], 60, folder)
            got = attempt(["sh", "run.sh", "-fsave-optimization-record",
                           "-foptimization-record-passes=bisheng"], 60, folder)
            for record in folder.glob("*.yaml"):
                self.reached.update(map(" ".join, _REMARK.findall(record.read_text())))
            if any(name.startswith(("array-padding", "field-reorder", "struct-split"))
                   for name in self.reached):
                self.reached.update(f"layouts with {trait}" for trait in self.program.traits)
            if (expected.status, got.status, got.output) == (0, 0, expected.output):
                return PASSED
            kept = session.failures / f"ipo-{session.seed}-{self._number}"
            shutil.copytree(folder, kept, dirs_exist_ok=True)
        culprit, ending = ("stock clang", expected) if expected.status else ("ours", got)
        return failed(f"program {self._number} ({self.target.name}, escape: "
                      f"{self.program.escape or 'none'}) built by {culprit} "
                      + (ending.describe() if ending.status else "gave different output")
                      + f"\n{ending.errors[:600]}  cd {kept} && sh run.sh")


def run_suite(session: Session, count: int) -> None:
    def check(number: int) -> tuple[Case, Verdict]:
        case = Case(session.seed, number, _TARGETS[number // 2 % len(_TARGETS)],
                    _draw_mode(session.seed, number))
        return case, case.check(session)

    reached: Counter[tuple[str, str]] = Counter()
    for case, verdict in session.map(check, range(count)):
        session.record(verdict)
        reached.update((name, case.target.architecture) for name in case.reached)
    wanted = (dict.fromkeys(_MUST_BE_REACHED, _ENOUGH_FOR_COVERAGE)
              | {f"layouts with {trait}": _ENOUGH_FOR_TRAITS for trait in _TRAITS})
    for name, enough in wanted.items():
        architectures = dict.fromkeys(each.architecture for each in _TARGETS)
        print(f"  {name} changed " + ", ".join(
            f"{reached[name, each]} programs on {each}" for each in architectures))
        for target in (AVX2, AARCH64):
            if session.cases >= enough and not reached[name, target.architecture]:
                session.record(failed(f"no program reached {name} on {target.architecture}"))
