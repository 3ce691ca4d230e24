"""Seeded input files for the applications."""

import math
import struct
from pathlib import Path
from random import Random

from harness.cache import cache_folder, replacing, stored_text

_SAMPLE_RATE = 48_000


def _word(random: Random) -> str:
    return "".join(random.choices("etaoinshrdlucmfw", k=random.randint(3, 11)))


def speech_then_music(seed: int, seconds: int = 6) -> Path:
    """Returns 16-bit stereo samples: a buzz whose pitch wanders, then chords."""
    path = cache_folder() / "generated" / f"sound-{seed}-{seconds}.pcm"
    if path.exists():
        return path
    random, samples = Random(seed), []
    for note in range(seconds * 5):
        pitch = random.uniform(90, 260) * 2 * math.pi / _SAMPLE_RATE
        overtones = (1, 2, 3, 5, 8) if note < seconds * 3 else (2, 2.52, 3, 4, 16)
        for at in range(_SAMPLE_RATE // 5):
            loudness = 3000 * math.sin(at * 5 * math.pi / _SAMPLE_RATE)
            value = loudness * sum(math.sin(at * pitch * each) for each in overtones)
            samples += [int(value + random.gauss(0, 200)), int(value * 0.7)]
    with replacing(path) as draft:
        draft.write_bytes(struct.pack(f"<{len(samples)}h", *samples))
    return path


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
