# RUN: %python %s
"""llvm-profdata translate reads real serial logs, and refuses damaged ones."""

import base64
import re
import subprocess
import unittest
import zlib
from pathlib import Path

from profiles import InFolder, read

# Version 1 has to stay readable. The program dumped after 4 and after 8 calls of tick().
LOG = (Path(__file__).parent / "Inputs/serial.log").read_text()
LINES = LOG.splitlines()
DATA = [number for number, line in enumerate(LINES) if re.fullmatch(r"~\S{64}", line)]


def each_line(edit):
    return "".join(edit(line) + "\n" for line in LINES)


class Translate(InFolder):
    def translate(self, log):
        Path("a log.txt").write_bytes(log.encode() if isinstance(log, str) else log)
        done = subprocess.run(["llvm-profdata", "translate", "a log.txt", "--output=a.bin"],
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 1 if done.stderr else 0)
        return done.stderr

    def test_dumps_count_once(self):
        first, second = re.findall(r"====\S*begin.*?end====\n", LOG, re.DOTALL)
        for log, ticks in ((LOG, 8), (first, 4), (second, 8), (LOG + second, 8),
                           (LOG + first, 12), (LOG + LOG, 16)):
            self.assertEqual(self.translate(log), "")
            self.assertEqual(read("a.bin")["tick"].counts, [ticks])

    def test_logs_as_they_are_saved(self):
        self.translate(LOG)
        expected = Path("a.bin").read_bytes()
        crlf = LOG.replace("\n", "\r\n")
        for name, log in {
            "CRLF": crlf,
            "CR": LOG.replace("\n", "\r"),
            "CR twice": LOG.replace("\n", "\r\r\n"),
            "LF CR": LOG.replace("\n", "\n\r"),
            "no last newline": LOG.rstrip(),
            "BOM": LOG[LOG.index("=="):].encode("utf-8-sig"),
            "UTF-16": ("毕昇 ഊ\r\n" + crlf).encode("utf-16"),
            "UTF-16, big-endian": ("\ufeff" + crlf).encode("utf-16-be"),
            "UTF-16 appended to ASCII": b"boot\n" + crlf.encode("utf-16-le"),
            "timestamps": each_line(lambda line: f"[2026-03-14 09:26:53.589] ~/dev/tty: {line}"),
            "digits before": each_line(lambda line: f"0001234{line}"),
            "colours": each_line(lambda line: f"\x1b[1;32m{line[:9]}\x1b(B{line[9:]}\x1b[0m\x1b[K"),
            "blank lines and spaces": each_line(lambda line: f"  {line} \t\n"),
            "other output": each_line(lambda line: f"{line}\nwifi: signal ~40 dB"),
            "line noise": b"\xff\x00\xfe\x1b[\n" + LOG.encode() + b"\x80\x00",
        }.items():
            with self.subTest(name):
                Path("a.bin").unlink(missing_ok=True)
                self.assertEqual(self.translate(log), "")
                self.assertEqual(Path("a.bin").read_bytes(), expected)

    def check_refused(self, lines, number, message=""):
        Path("a.bin").write_text("the last profile")
        error = self.translate("\n".join(lines) + "\n")
        self.assertRegex(error, rf"error: a log.txt:{number + 1}: .*{message}")
        self.assertEqual(Path("a.bin").read_text(), "the last profile")

    def test_damage_is_found_at_its_line(self):
        for number in DATA:
            line, before, after = LINES[number], LINES[:number], LINES[number + 1:]
            for place in (0, 1, 30, 64):
                other = "B" if line[place] == "A" else "A"
                changed = line[:place] + other + line[place + 1:]
                self.check_refused([*before, changed, *after], number)
            self.check_refused([*before, line[:33], *after], number)
            self.check_refused([*before, line[:20] + "\xff" + line[21:], *after], number)
            self.check_refused([*before, *after], number, "missing")
            self.check_refused([*before, line, line, *after], number + 1)
            self.check_refused([*before, line], number, "cut short")
            self.check_refused([*before, *LINES[1:]], number, "cut short")

    def test_damaged_markers_and_versions(self):
        begin, end = DATA[0] - 2, LINES.index("====LLVMProfilingData:end====")
        self.check_refused(LINES[begin + 1:], 0, "beginning is missing")
        self.check_refused(LINES[DATA[1]:], end - DATA[1], "beginning is missing")
        self.check_refused([*LINES[:end], "====LLVMProf", *LINES[end + 1:]], end, "cut short")
        self.check_refused([*LINES[:begin + 1], *LINES[begin + 2:]], begin + 1, "version is")
        self.check_refused(LOG.replace("version 1", "version 2").splitlines(), begin + 1,
                           "has version 2")
        self.assertIn("no line has ====LLVMProfilingData:begin", self.translate("Hello\n"))

    def test_names_that_claim_to_unpack_to_exabytes(self):
        names = b"\xff" * 8 + b"\x3f\x01x"
        block = b"\x01\x0a" + bytes([len(names)]) + names + b"\x01" + b"name ref" + bytes(4)
        line = base64.b64encode(block + zlib.crc32(block).to_bytes(4, "little")[:3]).decode()
        self.check_refused([*LINES[DATA[0] - 2:DATA[0]], f"~{line}",
                            "====LLVMProfilingData:end===="], 0, "this block is no profile")

    def test_the_log_is_never_replaced(self):
        Path("log").write_text(LOG)
        done = subprocess.run(["llvm-profdata", "translate", "log", "-o", "./log"],
                              capture_output=True)
        self.assertEqual((done.returncode, Path("log").read_text()), (1, LOG))

    def test_help_has_every_subcommand(self):
        text = subprocess.check_output(["llvm-profdata", "--help"], text=True)
        self.assertRegex(text, r"(?s)translate - .*merge +- ")


if __name__ == "__main__":
    unittest.main()
