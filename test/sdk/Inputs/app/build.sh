#!/bin/sh
# Builds the same app as CMakeLists.txt does, in the current folder, the way a
# hand-written script would: no --sysroot, and none of the toolchain file's flags.
# Usage: CC=... CXX=... FLAGS=... CXX_LINK_FLAGS=... build.sh
# shellcheck disable=SC2086
set -eu
src=$(dirname "$0")
shared="$FLAGS -Wall -Wextra -fPIC -shared -Wl,--no-undefined"

"$CC" $shared "$src/entry.c" "$src/checksum.c" -lace_napi.z -o libentry.so
"$CXX" $shared $CXX_LINK_FLAGS "$src/Parser.cpp" -o libparser.so
"$CXX" $shared $CXX_LINK_FLAGS "$src/Workers.cpp" -L. -lparser -o libworkers.so
"$CC" $FLAGS "$src/main.c" -o app
