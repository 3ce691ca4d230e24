// The buffer of __builtin_longjmp may lie in the frame that it leaves.
//
// RUN: clang -O2 -fno-omit-frame-pointer %s -o %t && %t

[[gnu::noinline]] void leave(void *Saved) {
  void *Copy[5];
  __builtin_memcpy((void *)Copy, Saved, sizeof Copy);
  __builtin_memset(Saved, 0, sizeof Copy);
  __builtin_longjmp(Copy, 1);
}

int main(void) {
  void *Saved[5];
  if (__builtin_setjmp(Saved))
    return 0;
  leave((void *)Saved);
  return 1;
}
