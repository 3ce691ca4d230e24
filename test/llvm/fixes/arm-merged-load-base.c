// The register that holds the base of merged loads is a free one.
//
// RUN: clang --target=arm-linux-gnueabihf -march=armv7-a -mfpu=neon -static \
// RUN:   -O2 -fno-bisheng -mllvm -verify-machineinstrs %s -o %t && qemu-arm %t

typedef struct {
  double X, Y, Z, W;
} Quaternion;

static inline void multiply(Quaternion *To, const Quaternion *A,
                            const Quaternion *B) {
  *To = (Quaternion){A->W * B->X + A->X * B->W + A->Y * B->Z - A->Z * B->Y,
                     A->W * B->Y + A->Y * B->W + A->Z * B->X - A->X * B->Z,
                     A->W * B->Z + A->Z * B->W + A->X * B->Y - A->Y * B->X,
                     A->W * B->W - A->X * B->X - A->Y * B->Y - A->Z * B->Z};
}

[[gnu::noinline]] void rotate(Quaternion *To, Quaternion *A, Quaternion *B) {
  multiply(To, A, B + 2);
  multiply(To + 1, A, B + 3);
  multiply(To + 2, A, B + 4);
  multiply(To + 3, A + 1, B + 5);
}

int main(void) {
  static Quaternion To[4], Units[2] = {{.W = 1}, {.W = 1}},
                           B[16] = {[4] = {.W = 4}, [5] = {.W = 5}};
  rotate(To, Units, B);
  return To[2].W != 4 || To[3].W != 5;
}
