// A test for pointer overflow survives, and loops still vectorize.
//
// RUN: for target in aarch64-linux-ohos "armv7-linux-ohos -mfloat-abi=softfp -mfpu=neon" x86_64-linux-ohos; do \
// RUN:   clang --target=$target -O2 -S -emit-llvm %s -o - | FileCheck %s || exit 1; \
// RUN: done
// RUN: clang --target=aarch64-linux-ohos -O2 -flto -S %s -o - | FileCheck %s --check-prefix=KEPT
// RUN: clang -fkeep-pointer-overflow-checks -O2 -S -emit-llvm %s -o - | FileCheck %s
//
// RUN: clang -w -O2 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=FOLDED
// RUN: clang -w --target=aarch64-linux-ohos -fno-keep-pointer-overflow-checks -O2 -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=FOLDED

#include <stddef.h>

// CHECK-LABEL: @wraps(
// CHECK: {{icmp slt|lshr}}
// KEPT-LABEL: @wraps(
// KEPT: {{icmp slt|lshr}}
// FOLDED-LABEL: @wraps(
// FOLDED: ret i32 0
int wraps(const char *Start, size_t Length) {
  return Start + Length < Start; // NOLINT: the comparison under test
}

// CHECK-LABEL: @scale(
// CHECK: getelementptr inbounds
// CHECK: store <4 x i32>
void scale(int *To, const int *From, size_t Count) {
  for (size_t I = 0; I < Count; ++I)
    To[I] = From[I] * 3;
}
