"""Seeded input files for the applications."""

import json
import math
import struct
from collections.abc import Callable
from pathlib import Path
from random import Random

from harness.cache import cache_folder, digest, replacing, stored_text
from harness.packages import debian_source
from harness.tools import Command, cost_of

_SAMPLE_RATE = 48_000


def _word(random: Random) -> str:
    return "".join(random.choices("etaoinshrdlucmfw", k=random.randint(3, 11)))


def _kept(name: str, write: Callable[[Path], object]) -> Path:
    path = cache_folder() / "generated" / name
    if not path.exists():
        with replacing(path) as draft:
            write(draft)
    return path


def output_of(command: Command, suffix: str) -> Path:
    return _kept(digest(command) + suffix, lambda draft: cost_of(command, output=draft))


def speech_then_music(seed: int, seconds: int = 6) -> Path:
    """Returns 16-bit stereo samples: a buzz whose pitch wanders, then chords."""
    def write(path: Path) -> None:
        random, samples = Random(seed), []
        for note in range(seconds * 5):
            pitch = random.uniform(90, 260) * 2 * math.pi / _SAMPLE_RATE
            overtones = (1, 2, 3, 5, 8) if note < seconds * 3 else (2, 2.52, 3, 4, 16)
            for at in range(_SAMPLE_RATE // 5):
                loudness = 3000 * math.sin(at * 5 * math.pi / _SAMPLE_RATE)
                value = loudness * sum(math.sin(at * pitch * each) for each in overtones)
                samples += [int(value + random.gauss(0, 200)), int(value * 0.7)]
        path.write_bytes(struct.pack(f"<{len(samples)}h", *samples))

    return _kept(f"sound-{seed}-{seconds}.pcm", write)


def mixed_files(seed: int, megabytes: int) -> Path:
    """Returns source code, manuals and test data, end to end. Seeds 1 and 2 share no file."""
    def write(path: Path) -> None:
        files = sorted(each for each in debian_source("binutils").rglob("*")
                       if each.is_file() and each.stat().st_size < 100_000)[seed % 2::2]
        Random(seed).shuffle(files)
        texts = (each for each in map(Path.read_bytes, files) if b"\0" not in each)
        path.write_bytes(b"".join(texts)[:megabytes << 20])

    return _kept(f"text-{seed}-{megabytes}", write)


def photograph(seed: int, width: int, height: int) -> Path:
    """Returns a PPM image: strips from anywhere in libjpeg-turbo's test photograph, with grain."""
    def write(path: Path) -> None:
        header, size, _, pixels = (
            debian_source("libjpeg-turbo") / "testimages/testorig.ppm").read_bytes().split(b"\n", 3)
        columns, rows = map(int, size.split())
        random, lines = Random(seed), list[bytes]()
        while len(lines) < height:
            cuts = [random.randrange(columns // 2) for _ in range(2 * width // columns + 1)]
            lines += [b"".join(pixels[3 * (row * columns + cut):3 * (row + 1) * columns]
                               for cut in cuts)[:3 * width] for row in range(rows)]
        image = b"".join(lines[:height])
        grain = random.randbytes(len(image)).translate(bytes(each & 1 for each in range(256)))
        grainy = (int.from_bytes(image) ^ int.from_bytes(grain)).to_bytes(len(image))
        path.write_bytes(b"%s\n%d %d\n255\n%s" % (header, width, height, grainy))

    return _kept(f"photograph-{seed}-{width}x{height}.ppm", write)


def json_document(seed: int) -> Path:
    random = Random(seed)
    records = [{"id": number, "name": _word(random), "score": random.random(),
                "tags": [_word(random) for _ in range(random.randint(0, 5))],
                "owner": {"active": random.random() < 0.5, "note": f"{_word(random)}\n\u00e9"}}
               for number in range(30_000)]
    return stored_text("document.json", json.dumps(records, indent=1))


def yaml_document(seed: int) -> Path:
    random, lines = Random(seed), []
    for number in range(2500):
        tags = ", ".join(_word(random) for _ in range(random.randint(0, 5)))
        lines += [f"- name: {_word(random)}  # {number}",
                  f"  size: {random.randint(0, 10 ** 6)}",
                  f"  tags: [{tags}]",
                  f'  owner: {{id: {number}, note: "{_word(random)} {_word(random)}"}}']
        if random.random() < 0.3:
            lines += ["  text: |", *(f"    {_word(random)} {_word(random)}" for _ in range(3))]
    return stored_text("document.yaml", "\n".join(lines) + "\n")


def ninja_manifest(seed: int) -> Path:
    random = Random(seed)
    lines = ["rule cc", "  command = cc $flags -MF $out.d -c $in -o $out",
             "rule ar", "  command = ar rcs $out $in"]
    headers = [f"include/{_word(random)}/../{_word(random)}.h" for _ in range(2000)]
    for library in range(400):
        objects = [f"obj/{library}/{_word(random)}{number}.o" for number in range(60)]
        for each in objects:
            lines += [f"build {each}: cc src/{each}.c | {' '.join(random.sample(headers, 12))}",
                      f"  flags = -O2 -D{_word(random)} -Iinclude/{library}"]
        lines.append(f"build lib{library}.a: ar {' '.join(objects)}")
    return stored_text("build.ninja", "\n".join(lines) + "\n")
