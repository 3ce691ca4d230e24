"""Packaged projects that build with their own build systems, and what they are given to do."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import inputs
from benchmarks.buildsystems import Autotools, BuildSystem, CMake, Configure, Meson
from benchmarks.suites import HERE
from harness.packages import debian_source
from harness.tools import Command

TRAINING, MEASURED = 1, 2


@dataclass(frozen=True)
class Project:
    package: str
    system: BuildSystem
    # Returns each job's command, for TRAINING or MEASURED. A command starts with its program's
    # place in a build. The folder of stock Clang's build is there to make encoded inputs.
    jobs: Callable[[int, Path], dict[str, Command]]
    has_tests: bool = True


def _compressor(program: str, *options: str) -> Callable[[int, Path], dict[str, Command]]:
    def jobs(seed: int, stock: Path) -> dict[str, Command]:
        packed = inputs.output_of([stock / program, "-c", "-1", inputs.mixed_files(seed, 24)],
                                  ".gz")
        return {"compress": [program, "-c", *options, inputs.mixed_files(seed, 2)],
                "decompress": [program, "-c", "-d", packed]}

    return jobs


def _jpeg(seed: int, stock: Path) -> dict[str, Command]:
    encode: Command = ["-quality", "85", inputs.photograph(seed, 4000, 3000)]
    return {"encode": ["cjpeg-static", *encode],
            "decode": ["djpeg-static", inputs.output_of([stock / "cjpeg-static", *encode], ".jpg")]}


def _webp(seed: int, stock: Path) -> dict[str, Command]:
    def encode(width: int, height: int, *options: str) -> Command:
        return ["-quiet", "-noasm", *options, inputs.photograph(seed, width, height), "-o", "-"]

    large = inputs.output_of([stock / "cwebp", *encode(3000, 2000, "-m", "1")], ".webp")
    return {"encode": ["cwebp", *encode(1000, 750)],
            "encode losslessly": ["cwebp", *encode(600, 400, "-lossless")],
            "decode": ["dwebp", "-quiet", "-noasm", "-ppm", large, "-o", "-"]}


def _wavpack(seed: int, stock: Path) -> dict[str, Command]:
    encode: Command = ["-q", "-h", "--raw-pcm=48000,16,2", inputs.speech_then_music(seed, 30),
                       "-o", "-"]
    return {"encode": ["cli/wavpack", *encode],
            "decode": ["cli/wvunpack", "-q",
                       inputs.output_of([stock / "cli/wavpack", *encode], ".wv"), "-o", "-"]}


def _mawk(seed: int, _: Path) -> dict[str, Command]:
    return {"report": ["mawk", "-f", HERE / "programs/report.awk", inputs.mixed_files(seed, 2)]}


def _pcre2(seed: int, _: Path) -> dict[str, Command]:
    pattern = r"\b(?:[a-z]+_)+\w+\s*\(([^()]*)\)|\d+\.\d+(?:e[-+]?\d+)?|(?i:(\w+) \2\b)"
    return {"search": ["pcre2grep", "-a", "-o", pattern, inputs.mixed_files(seed, 2)]}


def _jsoncpp(seed: int, _: Path) -> dict[str, Command]:
    return {"read and write": ["jsontestrunner", "--json-checker", inputs.json_document(seed)]}


def _re2c(seed: int, _: Path) -> dict[str, Command]:
    options, lexer = (("-icF", "php20140822_zend_language_scanner.re") if seed == TRAINING
                      else ("-ig", "php20150211_parse_date.re"))
    return {"generate": ["re2c", "--no-generation-date", options,
                         debian_source("re2c") / "test/real_world" / lexer]}


_STATIC = ("--disable-shared", "--disable-dependency-tracking")

# Assembly and intrinsics are turned off, as a compiler has no say in them.
PROJECTS = {
    "xz": Project("xz-utils", Autotools((*_STATIC, "--disable-nls", "--disable-assembler",
                                         "--disable-xzdec", "--disable-lzmadec")),
                  _compressor("src/xz/xz", "-6")),
    "zlib": Project("zlib", Configure(("--static",)), _compressor("minigzip", "-9")),
    "libjpeg-turbo": Project("libjpeg-turbo", CMake((
        "-DWITH_SIMD=0", "-DENABLE_SHARED=0", "-DWITH_TURBOJPEG=0", "-DFLOATTEST=no-fp-contract")),
        _jpeg),
    "libwebp": Project("libwebp", CMake((
        "-DCMAKE_C_FLAGS_NONE=-DWEBP_DSP_OMIT_C_CODE=0", "-DWEBP_USE_THREAD=0",
        *(f"-DCMAKE_DISABLE_FIND_PACKAGE_{each}=1" for each in ("PNG", "JPEG", "TIFF", "GIF")))),
        _webp, has_tests=False),
    "wavpack": Project("wavpack", Autotools(
        (*_STATIC, "--disable-asm"),
        # The lossless tests. `make check` runs all the others too, for many minutes.
        ("sh", "-c", "make cli/wvtest && cli/wvtest --default --short --no-extras --no-hybrid "
         "--no-floats --no-lossy")), _wavpack),
    "mawk": Project("mawk", Autotools(()), _mawk),
    "pcre2": Project("pcre2", CMake(tuple(
        f"-DPCRE2_SUPPORT_LIB{each}=0" for each in ("Z", "BZ2", "READLINE", "EDIT"))), _pcre2),
    "jsoncpp": Project("libjsoncpp", Meson(()), _jsoncpp),
    "re2c": Project("re2c", CMake(("-DCMAKE_BUILD_TYPE=", "-DRE2C_BUILD_RE2GO=0",
                                   "-DRE2C_BUILD_RE2RUST=0"),
                                  ("ninja", "check")), _re2c),
}
