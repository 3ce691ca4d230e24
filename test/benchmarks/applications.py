"""Real programs of many files: their sources, and what they are given to do."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks import inputs
from benchmarks.runs import under_qemu
from benchmarks.suites import HERE
from harness.cache import digest, installed
from harness.objects import Object, Source, compile_source
from harness.packages import debian_file, debian_source, sqlite
from harness.targets import AARCH64
from harness.tools import STOCK_CLANG, Command, Cost, HarnessError, cost_of, find_program, note, run

_COMMON_FLAGS = ("-fPIE", "-DNDEBUG", "-ffp-contract=off", "-w")


@dataclass(frozen=True)
class Application:
    name: str
    sources: tuple[Source, ...]
    # The arguments of the run that is profiled, and of the one that is measured.
    training: Command
    workload: Command
    libraries: tuple[str, ...] = ("-lm",)
    # A pattern for the parts of its output that change from run to run.
    noise: bytes = b""

    def compile(self, program: Path, flags: Sequence[str], jobs: int) -> list[Object]:
        with ThreadPoolExecutor(jobs) as pool:
            return list(pool.map(
                lambda source: compile_source(program, [*flags, *_COMMON_FLAGS], source),
                self.sources))

    def link(self, program: Path, objects: Sequence[Object], flags: Sequence[str],
             output: Path) -> Cost:
        return cost_of([program, *flags, *(each.path for each in objects), *self.libraries,
                        "-o", output])

    def execute(self, command: Command) -> tuple[Cost, str]:
        """Runs it in an empty folder, and also returns a digest of all that it wrote."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            cost = cost_of(command, folder, folder / "stdout")
            written = b"".join(path.read_bytes() for path in sorted(folder.iterdir()))
        return cost, digest(re.sub(self.noise, b"", written) if self.noise else written)

    def instructions(self, builds: Mapping[str, Path]) -> dict[str, float]:
        return {name: each.total() for name, each in self.instructions_by_symbol(builds).items()}

    def instructions_by_symbol(self, builds: Mapping[str, Path]) -> dict[str, Counter[str]]:
        """Counts those that each AArch64 build runs. All must write the same."""
        counts, outputs = {}, set()
        for name, program in builds.items():
            with tempfile.NamedTemporaryFile("r") as log:
                outputs.add(self.execute(
                    [*under_qemu(AARCH64.emulator, "CountInstructions.cpp"), "-d", "plugin",
                     "-D", log.name, program, *self.workload])[1])
                counts[name] = Counter({symbol: int(count) for count, symbol
                                        in re.findall(r"(\d+) in (\S+)", log.read())})
        if len(outputs) > 1:
            raise HarnessError(f"the builds of {self.name} gave different output on AArch64")
        return counts

    def best_seconds(self, builds: Mapping[str, Path], rounds: int) -> dict[str, float]:
        """Times the builds in turn. All must write the same as the first."""
        best = dict.fromkeys(builds, float("inf"))
        expected = ""
        for _ in range(rounds):
            for name, program in builds.items():
                cost, written = self.execute([program, *self.workload])
                expected = expected or written
                if written != expected:
                    raise HarnessError(f"{self.name} built by {name} gave different output")
                best[name] = min(best[name], cost.seconds)
        return best


def sources_in(folder: Path, patterns: Iterable[str], flags: Iterable[str],
               without: str = "$^") -> tuple[Source, ...]:
    paths = sorted(path for pattern in patterns for path in folder.glob(pattern))
    options = tuple(f"-I{folder / flag[2:]}" if flag.startswith("-I") else flag for flag in flags)
    return tuple(Source(path, options) for path in paths if not re.search(without, path.name))


def _sqlite() -> Application:
    flags = (f"-I{sqlite()}", "-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION")
    common = ("--memdb", "--verify")
    return Application(
        "sqlite", (Source(sqlite() / "sqlite3.c", flags),
                   Source(debian_source("sqlite3") / "test/speedtest1.c", flags)),
        (*common, "--size", "2", "--without-rowid"), (*common, "--size", "5"),
        noise=rb" *\d+\.\d+s")


def _lua() -> Application:
    return Application(
        "lua", sources_in(debian_source("lua5.4"), ["src/*.c"], ["-DLUA_USE_POSIX"], "^luac"),
        [HERE / "programs/training.lua"], [HERE / "programs/workload.lua"])


def _opus() -> Application:
    def arguments(seed: int, rate: str) -> Command:
        return ["audio", "48000", "2", rate, inputs.speech_then_music(seed), "decoded"]

    return Application(
        "opus", sources_in(debian_source("opus"),
                           ["celt/*.c", "silk/*.c", "silk/float/*.c", "src/*.c"],
                           ["-DOPUS_BUILD", "-DVAR_ARRAYS", "-DHAVE_LRINTF", "-Iinclude", "-Icelt",
                            "-Isilk", "-Isilk/float"], "(custom|repacketizer)_demo|compare"),
        arguments(1, "28000"), arguments(2, "24000"))


def _yaml() -> Application:
    return Application(
        "yaml-cpp", sources_in(debian_source("yaml-cpp"), ["src/*.cpp", "util/parse.cpp"],
                               ["-Iinclude", "-include", "cstdint"]),
        [inputs.yaml_document(1)], [inputs.yaml_document(2)], ("-lstdc++",))


def _configure_objdump(folder: Path) -> None:
    """Builds it once, which makes its generated files and records its compiles."""
    source = debian_source("binutils")
    note("Configuring binutils")
    folder.mkdir()
    run([source / "configure", f"CC={find_program(STOCK_CLANG)}",
         f"CFLAGS=-w -gen-cdb-fragment-path {folder / 'compiles'}",
         *(f"--disable-{part}" for part in
           ("nls", "plugins", "libctf", "werror", "dependency-tracking", "gprofng")),
         "--without-zstd", "--without-debuginfod", "--without-msgpack"], folder)
    make = ["make", "-j2", "MAKEINFO=true"]
    run([*make, "configure-binutils", "all-opcodes", "all-bfd"], folder)
    run([*make, "-C", "binutils", "objdump", "LDFLAGS=-Wl,-Map=../objdump.map"], folder)


def _objdump() -> Application:
    folder = installed("sources/binutils-build", _configure_objdump)
    linked = set(re.findall(r"([\w-]+)\.o\b", (folder / "objdump.map").read_text()))
    sources = {}
    for fragment in sorted((folder / "compiles").iterdir()):
        entry = json.loads(fragment.read_text().rstrip(",\n"))
        home, stem = Path(entry["directory"]), Path(entry["output"]).stem
        pairs = zip(entry["arguments"], entry["arguments"][1:])
        flags = tuple(flag + (str(home / value) if flag == "-I" else value)
                      for flag, value in pairs if flag in ("-I", "-D"))
        if stem in linked:
            sources[home, stem] = Source(home / entry["file"], flags)
    library = Path(run([STOCK_CLANG, "-print-file-name=libz.so"]).strip()).resolve()
    return Application("objdump", tuple(sources.values()), ["-dx", find_program("ls")],
                       ["-dxs", "-Mintel", library, find_program("make")])


def _googletest() -> Application:
    def arguments(seed: int, repeats: int) -> Command:
        return [f"--gtest_repeat={repeats}", f"--gtest_random_seed={seed}", "--gtest_shuffle",
                "--gtest_print_time=0", "--gtest_brief=1"]

    return Application(
        "googletest", sources_in(debian_file("/usr/src/googletest/googletest", "googletest"),
                                 ["src/*.cc", "samples/sample[1-7]*.cc"], ["-I.", "-Iinclude"],
                                 "-all|sample10"),
        arguments(1, 300), arguments(2, 2000), ("-lstdc++", "-lm"))


def _brotli() -> Application:
    return Application(
        "brotli", sources_in(debian_source("brotli") / "c", ["*/*.c"], ["-Iinclude"], "fuzz"),
        ["-c", "-q", "10", debian_source("lua5.4") / "doc/contents.html"],
        ["-c", "-q", "10", debian_source("lua5.4") / "doc/manual.html"])


def _ninja() -> Application:
    def arguments(seed: int) -> Command:
        return ["-f", inputs.ninja_manifest(seed), "-t", "commands"]

    return Application(
        "ninja", sources_in(debian_source("ninja-build"), ["src/*.cc"], [],
                            r"test|bench|win32|\.in\.|browse"),
        arguments(1), arguments(2), ("-lstdc++", "-lm"))


# The inliner's constants and the weights of branch clues come from the first half alone.
TUNED_ON: dict[str, Callable[[], Application]] = {
    "sqlite": _sqlite, "lua": _lua, "opus": _opus, "yaml-cpp": _yaml}
HELD_OUT: dict[str, Callable[[], Application]] = {
    "objdump": _objdump, "googletest": _googletest, "brotli": _brotli, "ninja": _ninja}
APPLICATIONS = TUNED_ON | HELD_OUT
