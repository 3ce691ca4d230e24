// Exceptions, backtraces and debug information pass through the cold parts of functions. The
// layout is cut down to the entry blocks, so that all else is cold.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: check() { clang++ -O2 "${@:2}" %s -fpropeller-label -o app && \
// RUN:   %profile app thrower catcher cleaner -o perf.data && \
// RUN:   bisheng propeller --binary app --profile perf.data -o layout && \
// RUN:   sed -Ei 's/^(order|split) .*/split 0/' layout && \
// RUN:   clang++ -O2 "${@:2}" %s -fpropeller-optimize=layout -o app && \
// RUN:   llvm-nm app | grep -E ' t (thrower|catcher|cleaner).cold' | count 3 && $1 ./app > said && \
// RUN:   FileCheck %s < said && grep 0x said | llvm-symbolizer --obj=app --no-inlines > frames; }
//
// RUN: check env -no-pie && FileCheck %s --check-prefix=NAMES < frames
// RUN: check env -no-pie -g -flto=thin && FileCheck %s --check-prefixes=NAMES,LINES < frames
// RUN: llvm-dwarfdump --verify --quiet app
// RUN: gdb -nx -batch -ex 'break trace' -ex run -ex backtrace app 2>&1 | FileCheck %s --check-prefix=GDB
// RUN: check %run_aarch64 %aarch64 -flto=thin && FileCheck %s --check-prefix=NAMES < frames
// RUN: check %run_aarch64 %aarch64 -g && FileCheck %s --check-prefixes=NAMES,LINES < frames
// RUN: llvm-dwarfdump --verify --quiet app
// RUN: check %run_aarch64 %aarch64 -fno-asynchronous-unwind-tables -mbranch-protection=standard
// RUN: check %run_ohos --target=aarch64-linux-ohos --sysroot=%ohos_native/sysroot
//
// CHECK:      cleaned 3
// CHECK-NEXT: caught 21
// CHECK:      cleaned 9
// CHECK-NEXT: sum 105

extern "C" {
int printf(const char *, ...);
int _Unwind_Backtrace(int (*)(void *, void *), void *);
unsigned long _Unwind_GetIP(void *);

static int printFrame(void *Frame, void *) {
  return printf("%#lx\n", _Unwind_GetIP(Frame) - 1) < 0;
}
[[gnu::noinline]] void trace(int Value) {
  _Unwind_Backtrace(printFrame, &Value);
}

struct Cleaner {
  int Value;
  ~Cleaner() { printf("cleaned %d\n", Value); }
};

// NAMES: {{^}}thrower{{(.cold)?$}}
// LINES-NEXT: unwinding.cpp:[[#@LINE+6]]
// GDB: #1 {{.*}} in thrower (Value={{.*}}9) at {{.*}}unwinding.cpp:[[#@LINE+5]]
[[gnu::noinline]] int thrower(int Value) {
  if (Value == 3)
    throw Value * 7;
  if (Value == 9) {
    trace(Value);
    printf("traced %d and %d\n", Value, Value * Value);
  }
  return Value + 1;
}

// NAMES: {{^}}cleaner{{(.cold)?$}}
// LINES-NEXT: unwinding.cpp:[[#@LINE+6]]
// GDB-NEXT: #2 {{.*}} in cleaner (Value={{.*}}9) at {{.*}}unwinding.cpp:[[#@LINE+5]]
[[gnu::noinline]] int cleaner(int Value) {
  if (Value % 6 != 3)
    return Value;
  Cleaner Guard{Value};
  return thrower(Value) * 2;
}

// NAMES: {{^}}catcher{{(.cold)?$}}
// LINES-NEXT: unwinding.cpp:[[#@LINE+7]]
// GDB-NEXT: #3 {{.*}} in catcher ({{.*}}) at {{.*}}unwinding.cpp:[[#@LINE+6]]
[[gnu::noinline]] int catcher(int Count) {
  int Sum = 0;
#pragma nounroll
  for (int I = 0; I < Count; ++I) {
    try {
      Sum += I % 3 ? I : cleaner(I);
    } catch (int Thrown) {
      Sum += Thrown + printf("caught %d\n", Thrown);
    }
  }
  return Sum;
}
}

// NAMES: {{^}}main
// GDB-NEXT: #4 {{.*}} in main
int main(int Argc, char **) { printf("sum %d\n", catcher(Argc + 11)); }
