# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: env NATIVE=%ohos_native %python %s
"""clangd, over LSP, and clang-tidy see a file as the compiler does."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

FLAGS = ["--target=aarch64-linux-ohos", f"--sysroot={os.environ['NATIVE']}/sysroot", "-Wall",
         "-Werror", "-fno-bisheng-prefetch", "-iclang", "-flegacy-pass-manager"]
LATEST = ["-std=c++23", "-stdlib=libc++-latest"]
SOURCES = {
    "latest.cpp": (LATEST, """#include <expected>
std::expected<int, char> parse();
int *none() { return 0; }
int use() { return parse().value_or(undeclared); }
auto answer = 42;
"""),
    # Stock Clang 22 rejects each line.
    "defaults.cpp": ([], """static_assert(__cplusplus == 201402L, "");
enum Two { A, B }; static_assert(static_cast<Two>(-1) != A, "");
__forceinline int sum(int n) { int a[n]; return a[0] = n; }
"""),
    "old.c": (["-Wno-error"], "int f(void) { return implicit(); }\n"),
}


def setUpModule():
    commands = []
    for name, (flags, text) in SOURCES.items():
        Path(name).write_text(text)
        commands.append({"directory": os.getcwd(), "file": name,
                         "arguments": [shutil.which("clang"), *FLAGS, *flags, "-c", name]})
    Path("compile_commands.json").write_text(json.dumps(commands))
    # The checkout's settings lie above this folder.
    Path(".clang-tidy").write_text("Checks: -*,modernize-use-nullptr\n")


class Clangd(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(subprocess.Popen(
            ["timeout", "300", "clangd", "--background-index=false", "--log=error"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self.request("initialize", capabilities={}, rootUri=Path.cwd().as_uri())

    def tearDown(self):
        self.request("shutdown")
        self.send(method="exit")
        self.assertEqual(self.server.wait(), 0)

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self, key, value):
        while True:
            length = int(self.server.stdout.readline().split()[1])
            self.server.stdout.readline()
            message = json.loads(self.server.stdout.read(length))
            if message.get(key) == value:
                return message

    def request(self, method, **params):
        self.send(id=1, method=method, params=params)
        return self.receive("id", 1)["result"]

    def open(self, name):
        """Returns the severity and code of each diagnostic."""
        self.document = {"uri": Path(name).absolute().as_uri()}
        self.send(method="textDocument/didOpen", params={
            "textDocument": {**self.document, "languageId": "cpp", "text": SOURCES[name][1]}})
        found = self.receive("method", "textDocument/publishDiagnostics")["params"]["diagnostics"]
        return sorted((each["severity"], each.get("code")) for each in found)

    def test_new_library(self):
        self.assertEqual(self.open("latest.cpp"),
                         [(1, "undeclared_var_use"), (4, "modernize-use-nullptr")])
        completions = self.request("textDocument/completion", textDocument=self.document,
                                   position={"line": 3, "character": 27})
        self.assertIn("transform_error", [item["filterText"] for item in completions["items"]])
        auto = {"start": {"line": 4, "character": 0}, "end": {"line": 4, "character": 4}}
        actions = self.request("textDocument/codeAction", textDocument=self.document, range=auto,
                               context={"diagnostics": []})
        self.assertIn("Replace with deduced type", [action["title"] for action in actions])

    def test_defaults_of_clang_15(self):
        self.assertEqual(self.open("defaults.cpp"), [])
        self.assertEqual(self.open("old.c"), [(2, "-Wimplicit-function-declaration")])


class Tidy(unittest.TestCase):
    def tidy(self, *arguments):
        done = subprocess.run(["clang-tidy", "--quiet", *arguments], capture_output=True, text=True)
        return done.returncode, done.stdout

    def test_defaults_of_clang_15(self):
        self.assertEqual(self.tidy("defaults.cpp", "old.c"), (0, ""))

    def test_our_precompiled_header(self):
        Path("all.h").write_text("#include <expected>\nextern int undeclared;\n")
        subprocess.run(["clang", *FLAGS, *LATEST, "-xc++-header", "all.h", "-o", "all.pch"],
                       check=True)
        status, output = self.tidy("latest.cpp", "--", *FLAGS, *LATEST, "-include-pch", "all.pch")
        self.assertIn("latest.cpp:3:22: warning: use nullptr", output)
        self.assertEqual(status, 0, output)


if __name__ == "__main__":
    unittest.main()
