"""Builds the other suites' programs under random combinations of options and targets."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from differential import links, programs, random_loops, stability, whole_programs
from differential.generator import blocks, calls, loops, nests
from differential.generator.model import Loop
from differential.generator.source import tested_file
from differential.session import PASSED, Session, Verdict, failed
from harness.sdk import test_sdk
from harness.targets import AARCH64, ARM32, AVX2, AVX512, I686, OHOS, SSE2, SVE2, Target
from harness.tools import HarnessError, run

_LOOPS_IN_A_CASE = 6
_WITH_CXX = [SSE2, AVX2, AVX2, AARCH64, AARCH64, SVE2]
_RUNNABLE = [*_WITH_CXX, ARM32, I686]
_TARGETS = [*_RUNNABLE, AVX512, OHOS, OHOS]

# One of each row. Stock clang takes those of the first table too.
_SHARED_OPTIONS = [
    ["-O2", "-O2", "-O3"], ["-g", "", ""], ["-fPIC", "-fno-pic", "", ""],
    ["-fno-unroll-loops", "-fno-slp-vectorize", "-fno-inline", "-fno-omit-frame-pointer",
     "-fstack-protector-strong", "-ffunction-sections", *[""] * 8]]
_OWN_OPTIONS = [["-mllvm -bisheng-ignore-costs -Wl,-mllvm,-bisheng-ignore-costs", ""],
                ["-Wl,-mllvm,-bisheng-ignore-layout-costs", ""]]
# Each way to build, and the nearest of stock clang's.
_MODES = [("", "")] * 3 + [("-flto",) * 2, ("-flto=thin",) * 2, ("-ipo", "-flto"), ("-ip", "")]
_TRAINED = "-fprofile-generate"
_INSTRUMENTATION = [_TRAINED, _TRAINED, "-fprofile-instr-generate", *[""] * 7]


@dataclass(frozen=True)
class _Program:
    target: Target
    # Its sources, and the options that they need.
    arguments: list[str]
    # Builds it with the session's compiler, and runs it.
    check: Callable[[Session], list[Verdict]]


class _Case:
    def __init__(self, session: Session, number: int) -> None:
        self._session, self._number = session, number
        self._random = Random(f"{session.seed}/combinations/{number}")
        self._folder = session.failures / f"combination-{session.seed}-{number}"
        self._shared = self._draw(_SHARED_OPTIONS)

    def _draw(self, rows: list[list[str]]) -> list[str]:
        return " ".join(map(self._random.choice, rows)).split()

    def _write(self, files: dict[str, str]) -> list[str]:
        """Returns the names of those to compile."""
        for name, text in files.items():
            (self._folder / name).write_text(text)
        return [name for name in files if not name.endswith(".h")]

    def _loops(self, generate: Callable[[int, int], Loop]) -> _Program:
        target = self._random.choice(_TARGETS)
        batch = [generate(self._session.seed, self._number * _LOOPS_IN_A_CASE + index)
                 for index in range(_LOOPS_IN_A_CASE)]
        chosen = replace(random_loops.draw_configuration(self._random, target, False),
                         optimization=tuple(self._shared))
        return _Program(
            target, [*self._write({"loops.c": tested_file(batch)[0]}), *chosen.dialect],
            lambda session: list(random_loops.Batch(session, chosen).run(batch).verdicts.values()))

    def _torture(self) -> _Program:
        target = self._random.choice(_TARGETS)
        for source in self._random.sample(programs.torture_sources(), 20):
            program = programs.torture_program(source, _stand_in(target), self._shared)
            if program.unoptimized_output(self._session) is not None:
                return _whole(target, program)
        raise HarnessError(f"stock clang builds no c-torture program for {target.name}")

    def _csmith(self) -> _Program:
        target = self._random.choice(_TARGETS)
        return _whole(target, programs.csmith_program(self._session, self._random,
                                                      _stand_in(target), "-O2"))

    def _structures(self) -> _Program:
        case = whole_programs.Case(self._session.seed, self._number,
                                   self._random.choice(_RUNNABLE), [])
        return _Program(case.target, [*self._write(case.files), *case.program.flags],
                        lambda session: [case.check(session)])

    def _calls(self) -> _Program:
        # These programs need a shared library's symbols to stay its own.
        self._shared = [flag for flag in self._shared if flag != "-fno-pic"]
        target, files = self._random.choice(_WITH_CXX), calls.generate(self._random)

        def check(session: Session) -> list[Verdict]:
            links.check_program(session, files, target, [], self._folder)
            return []

        return _Program(target, self._write(files)[:-1], check)

    def _check_stability(self, session: Session, program: _Program) -> None:
        target = program.target
        if target is OHOS:
            sysroot = test_sdk() / "sdk/default/openharmony/native/sysroot"
            target = replace(target, flags=(*target.flags, f"--sysroot={sysroot}"))
        ours = stability.Build(session.ours, target, program.arguments, self._folder)
        if fault := stability.fault(ours):
            raise HarnessError(fault)

    def _check(self) -> list[Verdict]:
        kinds: list[Callable[[], _Program]] = [
            partial(self._loops, loops.generate), partial(self._loops, nests.generate)]
        kinds = [*kinds, self._torture, self._structures, kinds[0],
                 partial(self._loops, blocks.generate), self._torture,
                 self._csmith if self._number // 8 % 2 else self._calls]
        program = kinds[self._number % len(kinds)]()
        mode, stock_mode = self._random.choice(_MODES)
        switches = re.findall(r'^BISHENG_\w+\(\s*\w+,\s*"([^"]+)"',
                              random_loops.TRANSFORMATIONS.read_text(), re.MULTILINE)
        own = [[mode], *_OWN_OPTIONS, [f"-fno-bisheng-{self._random.choice(switches)}", ""]]
        session = self._session.with_flags(
            [*self._shared, *(self._draw(own) if self._session.ours.verifies else
                              stock_mode.split())])

        def check(flags: list[str]) -> list[Verdict]:
            each = session.with_flags(flags)
            self._check_stability(each, program)
            return program.check(each) if program.target in _RUNNABLE else []

        instrumentation = self._draw([_INSTRUMENTATION]) if session.ours.verifies else []
        if instrumentation != [_TRAINED]:
            return check(instrumentation)
        probes = self._draw([["-fprofile-probes", ""]])
        verdicts = check([f"{_TRAINED}={self._folder}", *probes])
        if raw := list(self._folder.glob("*.profraw")):
            run(["llvm-profdata-22", "merge", *raw, "-o", "profile"], self._folder)
            verdicts += check([f"-fprofile-use={self._folder}/profile"])
        return verdicts

    def verdict(self) -> Verdict:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        try:
            verdicts = self._check()
        except HarnessError as error:
            verdicts = [failed(str(error))]
        if faults := [each.message for each in verdicts if each.kind == "FAIL"]:
            return failed(f"{self._folder}: " + "\n".join(faults))
        shutil.rmtree(self._folder)
        return next((each for each in verdicts if each.message), PASSED)


def _stand_in(target: Target) -> Target:
    """Returns a target whose runs show which programs stock clang takes for this one."""
    return {OHOS: AARCH64, AVX512: AVX2}.get(target, target)


def _whole(target: Target, program: programs.Program) -> _Program:
    return _Program(target, [str(program.source), *program.flags],
                    lambda session: [program.check(session)])


def run_suite(session: Session, count: int) -> None:
    for verdict in session.map(lambda number: _Case(session, number).verdict(), range(count)):
        session.record(verdict)
