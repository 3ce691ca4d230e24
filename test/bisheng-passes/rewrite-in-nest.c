// While the innermost loop is rewritten, ScalarEvolution looks at blocks after
// it. It must be able to follow their predecessors out of that loop.
//
// RUN: prlimit --cpu=20 clang %aarch64 -O3 %every_plan -Rpass=bisheng -c %s \
// RUN:   -o %t.o 2>&1 | FileCheck %s
// CHECK: remark: vectorized loop

void update(int *A, const int *B, const int *C, double *D, const double *E,
            double *F, const double *G, long N, long PitchOfC, int Height,
            long Depth, long PitchOfG, long PitchOfF) {
  int Last = 0;
  for (long I = N - 1; I >= 0; I--) {
    A[I] = Last > 0 ? (Last + C[2 * I * PitchOfC + I]) % Last : 1;
    Last = B[I * N + I];
    for (long J = 1; J <= Height - 1; J++) {
      if (J < Height - 2)
        for (long K = 0; K < Depth; K++)
          for (long L = 0; L < I; L++)
            if (L < K)
              D[(J * Depth + (Depth - 1 - K)) * N + L] = E[L / 2];
      F[(J - 1) * PitchOfF + I] -= G[J * PitchOfG + I] * E[I / 2];
    }
  }
}
