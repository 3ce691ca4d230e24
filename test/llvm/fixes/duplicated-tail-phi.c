// Two variables that shift along keep their order when the dispatch is copied.
//
// RUN: clang -O2 -fno-bisheng %s -o %t && %t
// RUN: clang -O2 -fno-bisheng %aarch64 %s -o %t && %run_aarch64 %t

[[clang::optnone]] int opaque(int X) { return X; }

[[gnu::noinline]] int run(int Current, const char *Code, int Limit) {
  static void *Handlers[] = {&&Test, &&Add, &&Double, &&Step, &&Stop};
  int Previous = 0, Next;
  goto Dispatch;
Test:
  Next = Current;
  if (Current == Limit)
    goto Shift;
  opaque(1);
  Next = 7;
  goto Shift;
Add:
  Next = Previous + 3;
  goto Shift;
Double:
  Next = Current * 2;
  opaque(Previous);
  goto Shift;
Step:
  Next = Current + 1;
Shift:
  Previous = Current;
  Current = Next;
Dispatch:
  goto *Handlers[*Code++];
Stop:
  return Previous * 100 + Current;
}

int main(void) { return run(3, "\3\1\0\4", 9) != 607; }
