"""The `profiles` suite: what counting costs, and what a signal's profile gains."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import report
from benchmarks.compilers import HOST, OURS, Compiler
from benchmarks.measure import Measurements, ModuleBench, Selection, measure
from benchmarks.runs import Runner
from benchmarks.suites import HERE, SUITES, Module, Suite, kernel_module
from harness.cache import cache_folder, digest, replacing, stored_text
from harness.objects import Source
from harness.tools import run

NAME = "profiles"
ARITHMETIC = replace(SUITES["vectorize"], name="arithmetic", modules=lambda: [
    kernel_module("arithmetic", [Source(HERE / "kernels/Arithmetic.cpp")])])
_FOLDER = cache_folder() / "profiles"
_GENERATE = f"-fprofile-generate={_FOLDER}/unused"
_FUNCTIONS, _COUNTERS, _DUMPS = 1000, 1000, 9

_TIMER = f"""
#include <signal.h>
#include <stdio.h>
#include <time.h>
extern long first[] __asm__("__start___llvm_prf_cnts"), end[] __asm__("__stop___llvm_prf_cnts");
int main(void) {{
  for (int i = 0; i < {_DUMPS}; ++i) {{
    for (long *counter = first; counter < end; ++counter)
      *counter += 1 + i;
    struct timespec before, after;
    clock_gettime(CLOCK_MONOTONIC, &before);
    raise(SIGUSR2);
    clock_gettime(CLOCK_MONOTONIC, &after);
    printf("%f\\n", (after.tv_sec - before.tv_sec) * 1e3 + (after.tv_nsec - before.tv_nsec) / 1e6);
  }}
}}
"""


def _with(compiler: Compiler, name: str, *flags: str, linking: tuple[str, ...] = ()) -> Compiler:
    return replace(compiler, name=name, flags=(*compiler.flags, *flags),
                   link_flags=(*compiler.link_flags, *linking))


def merged_profile(folder: Path) -> Path:
    """Names it by its content, as the cache of objects goes by their command lines."""
    merged = folder / "merged"
    run(["llvm-profdata-22", "merge", "-o", merged, *folder.glob("default_*.profraw")])
    profile = _FOLDER / f"{digest(merged.read_bytes())}.profdata"
    with replacing(profile) as draft:
        shutil.copy(merged, draft)
    return profile


def _train(suite: Suite, module: Module, compiler: Compiler, selection: Selection) -> Path:
    """Runs each case a few times. Our runner is then signalled, and stock's exits."""
    library = ModuleBench(suite, module, [compiler], selection).libraries(HOST)[compiler.name][0]
    runner = Runner(module, HOST.target)
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            [*runner.command, "count", "1", library], text=True,
            env=os.environ | {"LLVM_PROFILE_FILE": f"{folder}/default_%m.profraw"},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        for case in runner.cases() * 3:
            print(case.function, case.variant, 0, 0, file=process.stdin, flush=True)
            while process.stdout.readline() not in ("done\n", ""):
                pass
        if compiler.is_ours:
            process.send_signal(signal.SIGUSR2)
            while not list(Path(folder).glob("default_*.profraw")) and process.poll() is None:
                time.sleep(0.01)
        process.communicate()
        return merged_profile(Path(folder))


def _dump_time(ours: Compiler) -> str:
    """The counters are LLVM's, but no code is made to use them, which would take minutes."""
    lines = ["declare void @llvm.instrprof.increment(ptr, i64, i32, i32)"]
    for name in (f"f{number:03}" for number in range(_FUNCTIONS)):
        lines += [f'@__profn_{name} = private constant [4 x i8] c"{name}"',
                  f"define void @{name}() {{ call void @llvm.instrprof.increment("
                  f"ptr @__profn_{name}, i64 1, i32 {_COUNTERS}, i32 0) ret void }}"]
    counters = stored_text("counters.ll", "\n".join(lines))
    with tempfile.TemporaryDirectory(dir=_FOLDER) as folder:
        run([ours.program, "-w", "-fprofile-instr-generate", "-c", counters], Path(folder))
        run([ours.program, "counters.o", stored_text("timer.c", _TIMER)], Path(folder))
        times = sorted(map(float, run([Path(folder, "a.out")], Path(folder)).split()))
    return (f"### {NAME}: a dump of {_FUNCTIONS * _COUNTERS:,} counters\n\n"
            f"{times[len(times) // 2]:.1f} ms, the median of {len(times)}; "
            f"the slowest took {times[-1]:.1f} ms.")


def paragraphs(stock: Compiler, ours: Compiler, selection: Selection, in_detail: bool,
               found: dict[str, Measurements]) -> Iterator[str]:
    """Adds the measurements to `found` as it goes."""
    def compare(suite: Suite, *compilers: Compiler) -> Iterator[str]:
        found[suite.name] = measure(suite, list(compilers), selection)
        return report.paragraphs(suite, found[suite.name], in_detail)

    selection = replace(selection, metrics=["time"], variants=["typical"],
                        trip_counts=selection.trip_counts or [17, 1000])
    _FOLDER.mkdir(parents=True, exist_ok=True)
    yield _dump_time(ours)

    counting = [_with(stock, "clang-counting", _GENERATE, linking=(_GENERATE,)),
                _with(ours, OURS, _GENERATE)]
    for suite in (SUITES["programs"], SUITES["distribute"], SUITES["vectorize"], ARITHMETIC):
        yield from compare(replace(suite, name=f"{suite.name}, instrumented", allowed_ratio=1.1,
                                   baseline=counting[0].name), *counting)

    programs = SUITES["programs"]
    sqlite = programs.modules()[0]
    if ModuleBench(programs, sqlite, [], selection).is_chosen():
        linking = ("-O2", "-flto=thin", f"-Wl,--thinlto-cache-dir={_FOLDER}/lto")
        optimized = [
            _with(plain, name, f"-fprofile-use={_train(programs, sqlite, counter, selection)}",
                  "-flto=thin", linking=linking)
            for plain, name, counter in zip((stock, ours), ("clang-PGO", OURS), counting)]
        yield from compare(replace(programs, name="SQLite with a profile", baseline="clang-PGO",
                                   modules=lambda: [sqlite]), *optimized, stock)
