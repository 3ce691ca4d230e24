// Each loop reads what its last iteration wrote. An address that it never
// uses, below zero, does not hide that.
//
// RUN: clang -O2 %s -o %t && %t
// RUN: clang -O2 -fno-bisheng %s -o %t && %t
// RUN: clang -O2 -fno-bisheng %aarch64 %s -o %t && %run_aarch64 %t

enum { Count = 200 };
static const long Far = 1L << 60;

[[gnu::noinline]] void chosen(int *Out, const int *In, const char *Away) {
#pragma clang loop vectorize(enable)
  for (long I = 0; I < Count; I++)
    Out[I] = In[I + (Away[I] ? -Far : 1)] + In[I];
}

[[gnu::noinline]] void skipped(int *Out, const int *In, const char *Away) {
#pragma clang loop vectorize(enable)
  for (long I = 0; I < Count; I++) {
    int Value = In[I];
    if (Away[I])
      Value += In[I - Far];
    Out[I] = Value + 1;
  }
}

int main(void) {
  static char Never[Count];
  static int A[Count + 2] = {1}, B[Count + 1];
  chosen(A + 1, A, Never);
  skipped(B + 1, B, Never);
  return A[Count] != 1 || B[Count] != Count;
}
