"""Thirty real libraries: how each is built from Debian's source, and what its driver is given."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from benchmarks import report
from benchmarks.applications import Application, sources_in
from benchmarks.suites import HERE
from harness.cache import installed
from harness.objects import Source
from harness.packages import debian_file, debian_source
from harness.tools import STOCK_CLANG, Command, run

_DRIVERS = HERE / "libraries"
# The amounts of work that a driver is given, when it is timed and when it is emulated.
TIMED, EMULATED = "5", "1"


@dataclass(frozen=True)
class _Library:
    package: str
    files: str
    without: str
    flags: str
    inputs: str
    # Folders of headers, relative to each file's own.
    nearby: tuple[str, ...] = ()


FIRST_TEN = {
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

_H264 = " ".join(f"-Icodec/{folder}" for folder in (
    "api/wels", "common/inc", "processing/interface", "processing/src/common"))

NEXT_TWELVE = {
    "openh264": _Library("openh264", "codec/common/src/*.cpp codec/??coder/*/src/*.cpp "
                         "codec/processing/src/*/*.cpp", "Dll", _H264, "picture",
                         ("../inc", "../../core/inc")),
    "agg": _Library("agg", "src/*.cpp", "$^", "-Iinclude", "picture"),
    "meshoptimizer": _Library("meshoptimizer", "src/*.cpp", "$^", "-Isrc -DMESHOPTIMIZER_NO_SIMD",
                              "picture"),
    "leptonica": _Library("leptonlib", "src/*.c",
                          "io|^recog|^dewarp|^dwa|^f(hmt|morph)|^ps|^zlib", "-Isrc", "picture"),
    "imagequant": _Library("libimagequant", "*.c", "example", "-I. -DUSE_SSE=0", "picture"),
    "openjpeg": _Library("openjpeg2", "src/lib/openjp2/*.c", "bench|test|generate|_manager",
                         "-Isrc/lib/openjp2 -U__SSE__ -U__SSE2__", "picture"),
    "samplerate": _Library("libsamplerate", "src/*.c", "$^",
                           "-Iinclude -DHAVE_STDBOOL_H -DENABLE_SINC_FAST_CONVERTER "
                           "-DENABLE_SINC_MEDIUM_CONVERTER -DCPU_CLIPS_POSITIVE=0 "
                           "-DCPU_CLIPS_NEGATIVE=0 '-DPACKAGE=\"\"' '-DVERSION=\"\"'", "sound"),
    "speex": _Library("speex", "libspeex/*.c", "test|fft|psy",
                      "-Iinclude -DFLOATING_POINT -DVAR_ARRAYS -DEXPORT=", "sound"),
    "kissfft": _Library("kissfft", "kiss_fft.c kiss_fftr.c", "$^", "-I.", "sound"),
    "chipmunk": _Library("chipmunk", "src/*.c", "Hasty", "-Iinclude", ""),
    "lz4": _Library("lz4", "lib/*.c", "file", "-Ilib", "xml"),
    "sodium": _Library("libsodium", "src/libsodium/**/*.c", "version",
                       "-Isrc/libsodium/include -Isrc/libsodium/include/sodium -DCONFIGURED=1 "
                       "-DHAVE_TI_MODE -DNATIVE_LITTLE_ENDIAN", "xml")}

# Nothing is tuned on these, and their hot functions stay unread.
HELD_OUT = {
    "x265": _Library("x265", "source/common/*.cpp source/encoder/*.cpp", "winxp",
                     "-Isource -Isource/common -Isource/encoder -DX265_NS=x265 -DX265_DEPTH=8 "
                     "-DHIGH_BIT_DEPTH=0 -DEXPORT_C_API=1 -DHAVE_STRTOK_R -DX265_VERSION=3 "
                     "-Wno-register",
                     "picture"),
    "bullet": _Library("bullet", "src/*All.cpp", "$^", "-Isrc", ""),
    "recast": _Library("recastnavigation", "Recast/Source/*.cpp", "$^", "-IRecast/Include",
                       "picture"),
    "tinyxml2": _Library("tinyxml2", "tinyxml2.cpp", "$^", "-I.", "xml"),
    "gd": _Library("libgd2", "src/gd.c src/gd_interpolation.c src/gd_filter.c src/gd_rotate.c "
                   "src/gd_matrix.c src/gd_security.c src/gdhelpers.c", "$^",
                   "-Isrc -DHAVE_STDINT_H -DHAVE_LIMITS_H", "picture"),
    "vorbis": _Library("libvorbis", "lib/*.c ../libogg/src/bitwise.c", "bark|tune|tone|file",
                       "-Iinclude -Ilib -I../libogg/include", "sound"),
    "gsm": _Library("libgsm", "src/*.c", "toast", "-Iinc -DSASR -DNeedFunctionPrototypes=1",
                    "sound"),
    "mujs": _Library("mujs", "one.c", "$^", "-I.", "")}

_GROUPS = {"first ten": FIRST_TEN, "next twelve": NEXT_TWELVE, "eight held out": HELD_OUT}
LIBRARIES = FIRST_TEN | NEXT_TWELVE | HELD_OUT


def _make_inputs(folder: Path) -> None:
    folder.mkdir()
    run([STOCK_CLANG, "-O2", _DRIVERS / "make_inputs.c", "-lm", "-o", "make"], folder)
    run([folder / "make"], folder)


def _input(name: str, source: Path) -> Path:
    if name == "xml":
        return debian_file("/usr/share/mime/packages/freedesktop.org.xml", "shared-mime-info")
    return (source if "/" in name else installed("generated/libraries", _make_inputs)) / name


def job_of(name: str, work: str) -> Application:
    library = LIBRARIES[name]
    source = debian_source(library.package)
    if "libogg" in library.files:
        debian_source("libogg")
    flags = [*shlex.split(library.flags), f"-I{_DRIVERS / 'include'}", "-ffunction-sections"]
    own = [Source(each.path, (*(f"-I{each.path.parent / folder}" for folder in library.nearby),
                              *each.flags))
           for each in sources_in(source, library.files.split(), flags, library.without)]
    driver = Source(next(_DRIVERS.glob(f"{name}.c*")), own[0].flags)
    job: Command = [work, *(_input(each, source) for each in library.inputs.split())]
    # The files that are left out are needed only by functions that no job calls.
    return Application(name, (*own, driver), job, job,
                       ("-Wl,--gc-sections,--unresolved-symbols=ignore-all", "-lstdc++", "-lm"))


def _mean(figures: tuple[float, ...]) -> float:
    return geometric_mean(filter(None, figures)) if any(figures) else 0


def with_means(rows: dict[str, list[float]]) -> dict[str, list[float]]:
    """Takes a row for each library, and adds one for each group. A 0 is no figure."""
    return rows | {f"Geometric mean, {group}": list(map(_mean, zip(*found)))
                   for group, names in _GROUPS.items()
                   if (found := [rows[name] for name in names if name in rows])}


def table_with_means(header: list[str], rows: dict[str, list[float]]) -> str:
    return report.table(["Library", *header], (
        [name, *(f"{each:.2f}" if each else "" for each in row)]
        for name, row in with_means(rows).items()))
