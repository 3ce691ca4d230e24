// A row of eight runs in vectors in the version, as it does in the baseline.
//
// RUN: clang -O2 -fno-discard-value-names -S -emit-llvm %s -o - | FileCheck %s

// CHECK-LABEL: define {{.*}} @blur(
// CHECK: %min.iters.check{{.*}} = icmp {{.*}}, 8
// CHECK-LABEL: define {{.*}} @blur.avx2(
// CHECK: %min.iters.check{{.*}} = icmp {{.*}}, 8
void blur(float *Out, const float *In, long Width, long Height) {
  for (long Y = 0; Y < Height; Y++)
    for (long X = 0; X < Width; X++)
      Out[Y * Width + X] =
          0.25F * (In[(Y - 1) * Width + X] + In[(Y + 1) * Width + X] +
                   In[Y * Width + X - 1] + In[Y * Width + X + 1]);
}
