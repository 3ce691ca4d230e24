# RUN: rm -rf %t && split-file %S/Inputs/files.txt %t/files
# RUN: env WORK=%t BUILD=%build_root %if perf %{ MAY_SAMPLE=1 %} %python %s
"""The manual's shell examples work as they are written, and its links lead somewhere.

Each page's commands run in order, in one shell, in a folder with the files of Inputs/files.txt.
"""

import os
import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from boards import picolibc_prefix
from harness.sdk import test_sdk
from harness.tools import ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
WORK, BUILD = Path(os.environ["WORK"]), Path(os.environ["BUILD"])

# Every command runs but those that start like one of these.
NOT_RUN = {
    "utils/test": "it is what runs this test",
    "build/bin/lit": "so is this",
    "utils/lint": "CI runs it next to the tests",
    "utils/patch": "it edits the checkout; test/utils/patch_test.py gives it another",
    "utils/build": "it builds the checkout",
    "utils/release": "it takes hours",
    "utils/demo": "it builds the checkout; test/llvm/example.test has its example",
    "utils/bench": "it takes minutes and fetches peers; test/utils/bench.test runs a small part",
    "build/differential/": "the folder exists only after a failure, as in differential.test",
    "cmake -S . -B build-sanitized": "a second build would not fit in CI's time",
    "build-sanitized/": "it needs that build",
    "test/differential/run --compiler build-sanitized/": "so does this",
    "utils/fuzz": "and this",
    "CC=$PWD/build/bin/clang CXX=": "nor would this build",
    "build-self/": "it needs that build",
    "cmake --install": "it writes outside the tree; test/sdk/package_test.py gives it a DESTDIR",
    "cpack": "xz takes minutes; test/sdk/long/bare-root.test runs it",
    "clang -flto=thin -flto-hosts": "it needs other hosts; test/lto/hosts.test makes some",
    "bisheng profile": "it needs a device; test/optimize/device.test has a stand-in",
    "bisheng bisect --build 'make -j2'": "it goes by the clock",
    "build/bin/bisheng sdk install ~/command-line-tools/sdk  #": "start-harmonyos.md runs it",
}
if "MAY_SAMPLE" not in os.environ:
    NOT_RUN |= dict.fromkeys(["perf record", "bisheng propeller", "clang -O2 -flto=thin -fprop"],
                             "perf may not take samples here")

NEXT_LINE = "read -u $lines"
# What the reader does before the command that holds these words.
MEANWHILE = {
    "# before the scene": "clang host.c ./lib.so -o host; mkfifo pipe; ./host > pipe & pid=$!\n"
    f"exec {{lines}}< pipe; {NEXT_LINE}",
    "# after it": NEXT_LINE,
    "profiles/default_*": "wait $pid",
    "default_20260314": "cp profiles/default_*-${pid}_* "
    "profiles/default_20260314-092653.589-4711_lib.so.profraw",
    "-fprofile-root=.": "cp -r out/bisheng-optimize/profile/. bisheng-profile",
    "cmake -G Ninja -B out": "cd my-project",
}


def commands_of(page):
    blocks = re.findall(r"^ *```sh\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [line.strip() for line in "".join(blocks).replace("\\\n", "").splitlines() if line]


def script_of(commands):
    lines = []
    for command in commands:
        lines += [action for words, action in MEANWHILE.items() if words in command]
        lines.append(command.replace("/opt/bisheng", shlex.quote(str(BUILD))))
    return "\n".join(lines)


def anchors_of(page):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}


class Manual(unittest.TestCase):
    def test_examples(self):
        home = WORK / "home"
        (home / "command-line-tools").mkdir(parents=True)
        self.addCleanup(shutil.rmtree, home)
        run(["cp", "-a", test_sdk() / "sdk", home / "command-line-tools"])
        environment = os.environ | {
            "HOME": str(home), "PATH": f"{os.environ['PATH']}:{picolibc_prefix()}/bin"}
        for page in PAGES:
            commands = [each for each in commands_of(page) if not each.startswith(tuple(NOT_RUN))]
            folder = shutil.copytree(WORK / "files", WORK / page.stem)
            shutil.copytree(ROOT / "docs", folder / "docs")
            (folder / "build").symlink_to(BUILD)
            with self.subTest(page.name), (folder / "log").open("w") as log:
                done = subprocess.run(["bash", "-eux", "-c", script_of(commands)], cwd=folder,
                                      env=environment, stdin=subprocess.DEVNULL, stdout=log,
                                      stderr=log)
                self.assertEqual(done.returncode, 0, (folder / "log").read_text()[-3000:])

    def test_each_exception_is_still_needed(self):
        commands = [command for page in PAGES for command in commands_of(page)]
        for start in NOT_RUN:
            self.assertTrue(any(each.startswith(start) for each in commands), start)
        for words in MEANWHILE:
            self.assertTrue(any(words in each for each in commands), words)

    def test_scripts_that_are_not_run_exist(self):
        for program in (command.split()[0] for page in PAGES for command in commands_of(page)):
            if program.startswith(("utils/", "test/")):
                self.assertTrue(os.access(ROOT / program, os.X_OK), program)

    def test_links(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)",
                                           page.read_text()):
                with self.subTest(page=page.name, link=f"{file}#{anchor}"):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_the_readme_lists_every_page(self):
        for page in PAGES[1:]:
            self.assertIn(f"| [{page.name}]", PAGES[0].read_text())


if __name__ == "__main__":
    unittest.main()
