// Converts, rotates, scales and blends a picture.
// Headers: libyuv-dev

#include "libyuv.h"
#include "inputs.h"
using namespace libyuv;
int main(int argc, char **argv) {
  enum { W = 1280, H = 720 };
  size_t n;
  uint8_t *rgba = (uint8_t *)load(argv[2], &n);
  static uint8_t y[W * H], u[W * H / 4], v[W * H / 4], uv[W * H / 2],
      a[4 * W * H], b[4 * W * H], t[3][W * H];
  REPEAT(4) {
    ARGBToI420(rgba, 4 * W, y, W, u, W / 2, v, W / 2, W, H), mix(u, sizeof u);
    I420ToNV12(y, W, u, W / 2, v, W / 2, t[0], W, uv, W, W, H);
    NV12ToARGB(y, W, uv, W, a, 4 * W, W, H), mix(a, sizeof a);
    I420Rotate(y, W, u, W / 2, v, W / 2, t[0], H, t[1], H / 2, t[2], H / 2, W,
               H, kRotate90),
        mix(t, sizeof t);
    I420Scale(y, W, u, W / 2, v, W / 2, W, H, t[0], 854, t[1], 427, t[2], 427,
              854, 480, kFilterBilinear),
        mix(t, sizeof t);
    ARGBAttenuate(rgba, 4 * W, b, 4 * W, W, H),
        ARGBBlend(b, 4 * W, a, 4 * W, b, 4 * W, W, H), mix(b, sizeof b);
    ARGBToRGB24(b, 4 * W, a, 3 * W, W, H), mix(a, sizeof a);
  }
  return done();
}
