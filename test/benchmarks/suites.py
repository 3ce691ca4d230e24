"""What each suite is made of, and what is asked of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import tsvc
from harness.objects import Source
from harness.packages import debian_file, sqlite

HERE = Path(__file__).resolve().parent
TRIP_COUNTS = (3, 8, 17, 40, 100, 1000, 16_000, 10_000_000)
_EVERYDAY_VARIANTS = ("typical", "overlap", "short-search", "unpredictable")
VARIANTS = (*_EVERYDAY_VARIANTS, "rare", "sparse", "alternate", "dense", "usual")
SIDES = (3, 8, 17, 32, 100, 256, 1000, 3000)


@dataclass(frozen=True)
class Module:
    """Code that each compiler builds into one shared library."""

    name: str
    sources: tuple[Source, ...]
    # What the runner needs in order to call it, always built by stock clang.
    runner_sources: tuple[Source, ...]


@dataclass(frozen=True)
class Suite:
    name: str
    modules: Callable[[], list[Module]]
    baseline: str = "clang-O2"
    # Empty where each function decides for itself.
    trip_counts: tuple[int, ...] = ()
    trip_count_title: str = "Trip count"
    # Longer loops execute the same instructions for each element, and a search
    # that ends at once does not see how long its array is.
    longest_distinct: int = 100_000
    # Where set, the suite's figure starts at this trip count, and from there
    # on no case should execute more instructions than the baseline.
    headline_from: int = 0
    # For each build of each case.
    milliseconds: float = 4
    # A case is slower when it takes more than this multiple of the baseline's
    # time, plus this many nanoseconds a call.
    allowed_ratio: float = 1.05
    allowed_nanoseconds: float = 3
    largest_gain: float = float("inf")
    counts_vectorized: bool = False
    variants: tuple[str, ...] = _EVERYDAY_VARIANTS
    # Whether it is timed with AVX-512 too.
    with_avx512: bool = False

    def is_slower(self, ours: float, baseline: float) -> bool:
        return ours > baseline * self.allowed_ratio + self.allowed_nanoseconds


def kernel_module(name: str, kernels: list[Source],
                  libraries: tuple[Source, ...] = (),
                  runner_libraries: tuple[Source, ...] = ()) -> Module:
    """Describes files that are written with runner/Kernel.h."""
    arguments = [Source(each.path, (*each.flags, "-DBISHENG_BENCH_RUNNER"))
                 for each in kernels]
    return Module(name, (*kernels, *libraries),
                  (*arguments, Source(HERE / "runner/Arrays.cpp"),
                   *runner_libraries))


def _kernel_suite(name: str, *files: str) -> Suite:
    kernels = [Source(HERE / "kernels" / file) for file in files]
    return Suite(name, lambda: [kernel_module(name, kernels)],
                 trip_counts=TRIP_COUNTS)


def _tsvc() -> list[Module]:
    loops, support = tsvc.sources()
    return [Module("tsvc", (loops,),
                   (support, Source(HERE / "runner/Tsvc.cpp")))]


def _stb(name: str) -> Source:
    return Source(debian_file(f"/usr/include/stb/{name}.h", "libstb-dev"),
                  (f"-D{name.upper()}_IMPLEMENTATION",))


def _programs() -> list[Module]:
    def driver(name: str, *flags: str) -> list[Source]:
        # conda-forge's compilers do not look among Debian's headers.
        return [Source(HERE / "programs" / name,
                       (*flags, "-idirafter", "/usr/include"))]

    debian_file("/usr/share/sounds/freedesktop", "sound-theme-freedesktop")
    amalgamation = sqlite()
    writer = _stb("stb_image_write")
    return [
        kernel_module("SQLite", driver("Sqlite.cpp", f"-I{amalgamation}"), (
            Source(amalgamation / "sqlite3.c",
                   ("-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION")),)),
        kernel_module("stb_image", driver("StbImage.cpp"),
                      (_stb("stb_image"), writer), runner_libraries=(writer,)),
        kernel_module("stb_image_resize", driver("StbResize.cpp"),
                      (_stb("stb_image_resize"),)),
        kernel_module("stb_vorbis", driver("StbVorbis.cpp"),
                      (_stb("stb_vorbis"),)),
        kernel_module("Eigen", driver("Eigen.cpp", "-DNDEBUG")),
        kernel_module("nlohmann-json", driver("Json.cpp", "-DNDEBUG")),
    ]


SUITES = {suite.name: suite for suite in (
    _kernel_suite("distribute", "Recurrences.cpp", "Ranges.cpp"),
    _kernel_suite("vectorize", "Searches.cpp", "Reductions.cpp", "Stores.cpp"),
    replace(_kernel_suite("nests", "Matrices.cpp", "Filters.cpp",
                          "Stencils.cpp"),
            trip_counts=SIDES, trip_count_title="Side", longest_distinct=128,
            headline_from=32, allowed_nanoseconds=5),
    _kernel_suite("idioms", "Pixels.cpp", "Samples.cpp"),
    _kernel_suite("invariants", "Invariants.cpp"),
    replace(_kernel_suite("blocks", "Blocks.cpp"), trip_counts=(5, 50),
            trip_count_title="Blocks"),
    _kernel_suite("branches", "Branches.cpp"),
    replace(_kernel_suite("worst", "WorstCases.cpp", "Branches.cpp", "Stores.cpp",
                          "Reductions.cpp", "Searches.cpp", "Invariants.cpp"),
            trip_counts=(12, 24, 60, 4000), milliseconds=1, allowed_ratio=1.2,
            allowed_nanoseconds=2, variants=VARIANTS, with_avx512=True),
    Suite("tsvc", _tsvc, baseline="clang-O3", milliseconds=2, largest_gain=16,
          counts_vectorized=True),
    Suite("programs", _programs, milliseconds=300, allowed_ratio=1 / 0.98,
          allowed_nanoseconds=0),
)}
