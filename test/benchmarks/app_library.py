"""Builds real libraries behind a Node-API entry for OHOS, with and without -fapp-library."""

import argparse
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks import library_jobs, report
from benchmarks.applications import Application
from benchmarks.parts import PartsParser
from benchmarks.runs import under_qemu
from benchmarks.suites import HERE
from harness.objects import Source, compile_source, link
from harness.sdk import test_sdk
from harness.tools import HarnessError, find_program, note, run

# Those of the SDK's toolchain file for a Release build, and arithmetic that all builds agree on.
_COMPILE = ("-fdata-sections", "-ffunction-sections", "-funwind-tables", "-fstack-protector-strong",
            "-fno-addrsig", "-D__MUSL__", "-O2", "-DNDEBUG", "-w", "-ffp-contract=off")
_LINK = ("--rtlib=compiler-rt", "-fuse-ld=lld", "-Qunused-arguments", "-O2", "-lunwind", "-lm",
         "-Wl,--build-id=sha1,--no-undefined,-z,noexecstack")


class _Figures(NamedTuple):
    job: int
    dlopen: int
    size: int


class _Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._device = test_sdk() / "device"
        native = test_sdk() / "sdk/default/openharmony/native"
        self._target = ["--target=aarch64-linux-ohos", f"--sysroot={native / 'sysroot'}"]
        self._sdk_clang = native / "llvm/bin/clang"
        ours = find_program(options.compiler)
        self.builds = {"SDK": (self._sdk_clang, []), "ours": (ours, options.flags),
                       "app": (ours, [*options.flags, "-fapp-library"])}

    def _link(self, clang: Path, flags: list[str], sources: list[Source], *linking: str) -> Path:
        flags = [*self._target, *flags]
        with ThreadPoolExecutor(self._options.jobs) as pool:
            objects = list(pool.map(
                lambda source: compile_source(clang, [*flags, *_COMPILE], source), sources))
        has_cxx = any(each.path.suffix != ".c" for each in sources)
        flags += [*_LINK, *linking, *["--driver-mode=g++"] * has_cxx]
        # The files that are left out of a library are needed only by functions that no job calls.
        refusal = subprocess.run(
            [clang, *flags, *(each.path for each in objects), "-o", "/dev/null",
             "-Wl,--no-demangle,--error-limit=0"], capture_output=True, text=True).stderr
        missing = re.findall(r"error: undefined (?:hidden )?symbol: (\S+)", refusal)
        return link(clang, objects, [*flags, *(f"-Wl,--defsym={name}=0" for name in missing)])

    def measure(self, application: Application, build: str) -> tuple[_Figures, str]:
        """Also returns what the job printed."""
        note(f"Measuring {application.name}: {build}")
        *own, driver = application.sources
        entry = Source(HERE / "runner/NodeApiEntry.c", (
            "-DJOB=" + ("job" if driver.path.suffix == ".c" else "_Z3jobiPPc"),))
        library = self._link(*self.builds[build], [
            *own, replace(driver, flags=(*driver.flags, "-Dmain=job")), entry], "-shared")
        host = self._link(self._sdk_clang, [], [Source(HERE / "runner/NodeApiHost.cpp")])
        emulator = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", str(self._device),
                    "-E", f"LD_LIBRARY_PATH={self._device}/lib/aarch64-linux-ohos"]
        output = run([*under_qemu(emulator, "CountInstructions.cpp"), host, library,
                      *application.workload])
        _, dlopen, job = map(int, re.findall(r"executed (\d+)", output))
        with tempfile.NamedTemporaryFile() as stripped:
            run(["llvm-strip-22", library, "-o", stripped.name])
            size = Path(stripped.name).stat().st_size
        return _Figures(job, dlopen, size), re.sub(r"executed \d+\n", "", output)

    def instructions(self) -> str:
        rows = {}
        for name in self._options.programs:
            application = library_jobs.job_of(name, library_jobs.EMULATED)
            (sdk, ours, app), outputs = zip(*(self.measure(application, each)
                                              for each in self.builds))
            if len(set(outputs)) > 1:
                raise HarnessError(f"the builds of {name} gave different output")
            rows[name] = [sdk.job / app.job, ours.job / app.job, app.dlopen / sdk.dlopen,
                          app.size / sdk.size]
        return library_jobs.table_with_means(
            ["The job's instructions, the SDK's over ours", "Ours without the option over with it",
             "Instructions in `dlopen`, ours over the SDK's",
             "Stripped bytes, ours over the SDK's"],
            rows)

    def tls(self) -> str:
        calls = 100000
        counter = Application("thread_local", (Source(HERE / "libraries/counter.c"),), [],
                              [str(calls)])
        return report.table(["Build", "Instructions for a call that increments a `thread_local`"], (
            [each, f"{self.measure(counter, each)[0].job / calls:.0f}"] for each in self.builds))


def main() -> int:
    options = PartsParser("app-library", __doc__, ["instructions", "tls"], "program",
                          library_jobs.FIRST_TEN, 1).checked_options()
    for part in options.parts:
        print(getattr(_Bench(options), part)(), end="\n\n", flush=True)
    return 0
