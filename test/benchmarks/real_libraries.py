"""Times whole jobs of ten real libraries at plain -O2, and lists their hot functions."""

import argparse
import re
import shlex
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from benchmarks import report
from benchmarks.applications import Application, sources_in
from benchmarks.compilers import OURS, Compiler, find_compiler
from benchmarks.parts import PartsParser
from benchmarks.suites import HERE
from harness.cache import cache_folder, installed
from harness.objects import Source, text_size
from harness.packages import debian_file, debian_source
from harness.targets import AARCH64
from harness.tools import STOCK_CLANG, Command, find_program, note, run

_DRIVERS = HERE / "libraries"
_FOLDER = cache_folder() / "libraries"
_STOCK = "clang-O2"
# The amounts of work that a driver is given, when it is timed and when it is emulated.
_TIMED, _EMULATED = "5", "1"
_LEAST_SHARE = 0.02


@dataclass(frozen=True)
class _Library:
    package: str
    files: str
    without: str
    flags: str
    inputs: str


_LIBRARIES = {
    "soundtouch": _Library("soundtouch", "source/SoundTouch/*.cpp", "$^",
                           "-Iinclude -DSOUNDTOUCH_DISABLE_X86_OPTIMIZATIONS", "sound"),
    "libyuv": _Library("libyuv", "source/*.cc", r"jpeg|_(gcc|mmi|msa|neon|neon64|win|lsx|lasx)\.",
                       "-Iinclude -DLIBYUV_DISABLE_X86 -DLIBYUV_DISABLE_NEON", "picture"),
    "theora": _Library("libtheora", "lib/*.c ../libogg/src/bitwise.c", "disabled|apiwrapper",
                       "-Iinclude -I../libogg/include", "picture"),
    "lcms": _Library("lcms2", "src/*.c", "$^", "-Iinclude", "picture"),
    "speexdsp": _Library("speexdsp", "libspeexdsp/*.c", "test|jitter|scal|buffer",
                         "-Iinclude -DFLOATING_POINT -DUSE_KISS_FFT -DEXPORT=", "sound"),
    "flac": _Library("flac", "src/libFLAC/*.c", "ogg_|intrin|metadata",
                     "-Iinclude -Isrc/libFLAC/include -DFLAC__NO_ASM -DFLAC__HAS_OGG=0 "
                     "-DHAVE_LROUND -DHAVE_STDINT_H -DHAVE_FSEEKO -DHAVE_BSWAP16 -DHAVE_BSWAP32 "
                     "'-DPACKAGE_VERSION=\"1\"'", "sound"),
    "box2d": _Library("box2d", "src/*/*.cpp", "$^", "-Iinclude -Isrc", ""),
    "harfbuzz": _Library("harfbuzz", "src/harfbuzz.cc", "$^", "-Isrc -fno-exceptions -fno-rtti",
                         "perf/fonts/Roboto-Regular.ttf perf/texts/en-thelittleprince.txt "
                         "perf/fonts/Amiri-Regular.ttf perf/texts/fa-thelittleprince.txt"),
    "expat": _Library("expat", "expat/lib/xml*.c", "_impl|_ns", "-Iexpat/lib", "xml"),
    "lame": _Library("lame", "libmp3lame/*.c", "mpglib",
                     "-Iinclude -DSTDC_HEADERS -include stdint.h -Dieee754_float32_t=float",
                     "sound")}


def _make_inputs(folder: Path) -> None:
    folder.mkdir()
    run([STOCK_CLANG, "-O2", _DRIVERS / "make_inputs.c", "-lm", "-o", "make"], folder)
    run([folder / "make"], folder)


def _input(name: str, source: Path) -> Path:
    if name == "xml":
        return debian_file("/usr/share/mime/packages/freedesktop.org.xml", "shared-mime-info")
    return (source if "/" in name else installed("generated/libraries", _make_inputs)) / name


def _application(name: str, work: str) -> Application:
    library = _LIBRARIES[name]
    source = debian_source(library.package)
    if "libogg" in library.files:
        debian_source("libogg")
    flags = [*shlex.split(library.flags), f"-I{_DRIVERS / 'include'}", "-ffunction-sections"]
    own = sources_in(source, library.files.split(), flags, library.without)
    driver = Source(next(_DRIVERS.glob(f"{name}.c*")), own[0].flags)
    job: Command = [work, *(_input(each, source) for each in library.inputs.split())]
    # The files that are left out are needed only by functions that no job calls.
    return Application(name, (*own, driver), job, job,
                       ("-Wl,--gc-sections,--unresolved-symbols=ignore-all", "-lstdc++", "-lm"))


class _Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._compilers = [find_compiler(name, find_program(options.compiler), options.flags)
                           for name in (_STOCK, OURS)]

    def _build(self, application: Application, compiler: Compiler, emulated: bool) -> Path:
        note(f"Building {application.name} with {compiler.name}")
        flags = [*compiler.flags, *(AARCH64.flags if emulated else [])]
        program = _FOLDER / f"{application.name}-{compiler.name}{'-aarch64' * emulated}"
        _FOLDER.mkdir(parents=True, exist_ok=True)
        application.link(compiler.program,
                         application.compile(compiler.program, flags, self._options.jobs),
                         [*flags, "-fuse-ld=lld", *["-static"] * emulated], program)
        return program

    def _builds(self, emulated: bool = False) -> list[tuple[Application, dict[str, Path]]]:
        """Builds all before anything is timed."""
        applications = [_application(name, _EMULATED if emulated else _TIMED)
                        for name in self._options.programs]
        return [(each, {compiler.name: self._build(each, compiler, emulated)
                        for compiler in self._compilers}) for each in applications]

    @staticmethod
    def _table(header: list[str], rows: dict[str, list[float]]) -> str:
        rows["Geometric mean"] = list(map(geometric_mean, zip(*rows.values())))
        return report.table(["Library", *header], (
            [name, *(f"{each:.2f}" for each in row)] for name, row in rows.items()))

    def speed(self) -> Iterator[str]:
        rows = {}
        for application, built in self._builds():
            seconds = application.best_seconds(built, self._options.rounds)
            rows[application.name] = [seconds[_STOCK] / seconds[OURS],
                                      text_size(built[OURS]) / text_size(built[_STOCK])]
        yield self._table(["Our speed", "Our code size"], rows)

    def instructions(self) -> Iterator[str]:
        rows = {}
        for application, built in self._builds(emulated=True):
            counts = application.instructions(built)
            rows[application.name] = [counts[_STOCK] / counts[OURS]]
        yield self._table(["AArch64 instructions, stock's over ours"], rows)

    def functions(self) -> Iterator[str]:
        rows = []
        for application, built in self._builds():
            ours, stock = (_samples(application, built[name]) for name in (OURS, _STOCK))
            refusals = self._refusals(application)
            rows += [[application.name, f"`{function[:60]}`", f"{count / sum(ours.values()):.0%}",
                      f"{stock[function] / count:.2f}" if function in stock else "",
                      " ".join(sorted(refusals.get(function, [])))]
                     for function, count in ours.items()
                     if count >= _LEAST_SHARE * sum(ours.values())]
        yield report.table(["Library", "Function", "Share of our time", "Our speed", "Refusals"],
                           rows)

    def _refusals(self, application: Application) -> dict[str, set[str]]:
        ours = self._compilers[1]
        found: dict[str, set[str]] = {}
        for source in application.sources:
            record = run([ours.program, *ours.flags, *source.flags, "-DNDEBUG", "-w", "-c",
                          source.path, "-o", "/dev/null", "-foptimization-record-file=-",
                          "-foptimization-record-passes=bisheng-(loop|early|outer|sums|rare)"])
            for reason, function in re.findall(
                    r"--- !Missed\n.*?^Name: +(\w+).*?^Function: +(\S+)", record, re.S | re.M):
                found.setdefault(function, set()).add(reason)
        return found


def _samples(application: Application, program: Path) -> dict[str, int]:
    """Returns the samples of each function, hottest first."""
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "perf.data")
        application.execute(["perf", "record", "-q", "-e", "cpu-clock:u", "-c", "100000",
                             "-o", data, program, *application.workload])
        listed = run(["perf", "report", "-i", data, "--stdio", "--no-demangle",
                      "-F", "sample,symbol"])
    return {name: int(count) for count, name in re.findall(r"(\d+) +\[\.\] (\S+)", listed)}


def main() -> int:
    options = PartsParser("libraries", __doc__, ["speed", "instructions", "functions"], "program",
                          _LIBRARIES, 7).checked_options()
    for part in options.parts:
        for text in getattr(_Bench(options), part)():
            print(text, end="\n\n", flush=True)
    return 0
