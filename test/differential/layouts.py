"""Lays random programs out at random, and checks their output and their unwind tables."""

import bisect
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random

from differential.generator import control
from differential.session import PASSED, Compiler, Ending, Session, Verdict, attempt, failed
from harness.labels import Elf, Function
from harness.targets import AARCH64, SSE2, Target
from harness.tools import HarnessError, quote, run

_FUNCTIONS = 12
# This processor checks signed return addresses, and the targets of branches.
_AARCH64 = replace(AARCH64, emulator=("qemu-aarch64", "-cpu", "max,pauth-impdef=on"))
_SYNCHRONOUS = "-fno-asynchronous-unwind-tables"
_ALL_SECTIONS = "-fbasic-block-sections=all"
_NO_FRAME = {"CFA=RSP+8", "RIP=[CFA-8]"}
# One of each row.
_OPTIONS = [
    ["-O2"] * 4 + ["-O3", "-O1", "-Os"], ["-g", "-g", "-gdwarf-4", "", ""],
    ["-flto", "-flto=thin", "", ""],
    ["-fPIC", "-fno-pic", ""], ["-fomit-frame-pointer", "-fno-omit-frame-pointer"],
    [_SYNCHRONOUS, "", ""], ["-ffunction-sections -Wl,--gc-sections", ""],
    ["-fstack-protector-strong", "-fstack-clash-protection", "-fpatchable-function-entry=2",
     "", ""]]
_TARGET_OPTIONS = {
    "x86-64": ["-fcf-protection", "-march=x86-64-v3", _ALL_SECTIONS, "", ""],
    "aarch64": ["-mbranch-protection=standard", "-mbranch-protection=pac-ret+b-key",
                "-mcpu=cortex-a78", "", ""]}


def _random_layout(random: Random, source: Path, functions: list[Function]) -> str:
    lines = ["bisheng-layout 1", f"source {source.name}"]
    for function in random.sample(functions, len(functions)):
        others = range(1, len(function.blocks))
        listed = random.sample(others, round(len(others) * random.choice([0, .1, .5, .9, 1])))
        if random.random() < 0.3:
            listed.sort()
        lines += [f"function {function.shape:x} {function.name}",
                  " ".join([random.choice(["split"] * 4 + ["order"]), "0",
                            *(f"{block}{'*' * (random.random() < 0.1)}" for block in listed)])]
    return "\n".join([*lines, "end\n"])


def _unwind_rules(program: Path) -> Callable[[int], set[str]]:
    """Returns what the tables say at an address, less the registers that are unchanged."""
    tables = run(["llvm-dwarfdump-22", "--eh-frame", program])
    listed: dict[int, str] = {}
    for end, table in re.findall(r" FDE [^\n]*\.\.\.(\w+)(.*?)(?=\n\w|\Z)", tables, re.DOTALL):
        # The code that follows may have no table. A row at the end is not about that code.
        listed.setdefault(int(end, 16), "")
        listed |= {int(address, 16): text
                   for address, text in re.findall(r"\n  0x(\w+): (CFA=.*)", table)
                   if int(address, 16) < int(end, 16)}
    rows = sorted(listed.items())

    def at(address: int) -> set[str]:
        text = rows[bisect.bisect(rows, (address, "~")) - 1][1]
        return {rule for rule in re.split(r": |, ", text) if not rule.endswith(("=same", "=0"))}

    return at


def _wrong_unwinding(before: Path, after: Path, only_at_calls: bool) -> str:
    old, new = _unwind_rules(before), _unwind_rules(after)
    moved = {(each.name, each.shape): each for each in Elf(after).functions()}
    for function in Elf(before).functions():
        blocks = zip(function.blocks, moved[function.name, function.shape].blocks)
        for index, (first, second) in enumerate(blocks):
            if first.size and second.size and (first.calls or not only_at_calls):
                expected, found = old(first.address), new(second.address)
                # Under _ALL_SECTIONS, upstream claims saved registers where there is no frame.
                if found not in (expected, _NO_FRAME if _NO_FRAME < expected else None):
                    return (f"block {index} of {function.name} unwinds by {sorted(found)}, "
                            f"not {sorted(expected)}")
    return ""


def _debug_faults(program: Path) -> set[str]:
    """Returns their kinds. Upstream's own output has some."""
    report = attempt(["llvm-dwarfdump-22", "--verify", program], 20)
    return {re.sub(r"0x\w+|\d+", "N", line)
            for line in re.findall(r"error: (.*)", report.output + report.errors)}


class _Case:
    def __init__(self, session: Session, number: int, folder: Path) -> None:
        self._session = session
        self._random = Random(f"{session.seed}/layouts/{number}")
        self.target: Target = (SSE2, _AARCH64)[number % 2]
        self._flags = " ".join(self._random.choice(row) for row in [
            *_OPTIONS, _TARGET_OPTIONS[self.target.architecture]]).split()
        self._source = folder / "program.cpp"
        # Upstream cannot assemble a distance between blocks in different sections.
        self._source.write_text(control.generate(
            self._random, _FUNCTIONS, label_distances=_ALL_SECTIONS not in self._flags))
        self.split = 0

    def _build(self, compiler: Compiler, name: str, flags: list[str]) -> Path:
        program = self._source.with_name(name)
        command = [*compiler.command(self.target, flags), self._source.name, "-lstdc++", "-o", name]
        with program.with_name("build.sh").open("a") as script:
            print(quote(command), file=script)
        ending = attempt(command, 60, program.parent)
        if ending.status or ending.errors:
            raise HarnessError(f"building {name} {ending.describe()}: {ending.errors[-2000:]}")
        return program

    def _run(self, program: Path) -> Ending:
        return attempt([*self.target.emulator, program], 20)

    def fault(self) -> str:
        expected = self._run(self._build(self._session.stock, "stock", ["-O0"]))
        flags = [*self._flags, "-fpropeller-label"]
        labelled = self._build(self._session.ours, "labelled", flags)
        layout = self._source.with_name("layout")
        layout.write_text(_random_layout(self._random, self._source, Elf(labelled).functions()))
        arranged = self._build(self._session.ours, "arranged",
                               [*flags, f"-fpropeller-optimize={layout.name}"])
        self.split = sum(each.pieces == 2 for each in Elf(arranged).functions())
        found = self._run(arranged)
        if expected.status or found != expected:
            return f"it {found.describe()} after '{found.output.strip()}', not '{expected.output}'"
        if faults := _debug_faults(arranged) - _debug_faults(labelled):
            return f"its debug information has new faults: {faults}"
        return _wrong_unwinding(labelled, arranged, _SYNCHRONOUS in flags)


def run_suite(session: Session, count: int) -> None:
    def check(number: int) -> tuple[Verdict, Counter[str]]:
        with tempfile.TemporaryDirectory() as folder:
            case = _Case(session, number, Path(folder))
            try:
                fault = case.fault()
            except HarnessError as error:
                fault = str(error)
            kept = session.failures / f"layout-{session.seed}-{number}"
            if fault:
                shutil.copytree(folder, kept, dirs_exist_ok=True)
        return (failed(f"{kept}: {fault}") if fault else PASSED,
                Counter({case.target.architecture: case.split}))

    split: Counter[str] = Counter()
    for verdict, more in session.map(check, range(count)):
        session.record(verdict)
        split.update(more)
    for architecture, functions in sorted(split.items()):
        print(f"  {functions} functions were split on {architecture}")
        if not functions:
            session.record(failed(f"no layout took effect on {architecture}"))
