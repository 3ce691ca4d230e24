//===- StbResize.cpp - Scales a picture with stb --------------------------===//

#include "test/benchmarks/programs/Inputs.h"
#include "test/benchmarks/runner/Kernel.h"

#include <stb/stb_image_resize.h>

using namespace bisheng::bench;

KERNEL void enlargePhoto(uint8_t *Out, const Bytes &Pixels) {
  if (!stbir_resize_uint8(Pixels.data(), PhotoWidth, PhotoHeight, 0, Out,
                          PhotoWidth * 3 / 2, PhotoHeight * 3 / 2, 0,
                          PhotoChannels))
    abort();
}
ARGUMENTS(enlargePhoto, output().length(PhotoSize * 9 / 4), photo());

KERNEL void shrinkPhoto(uint8_t *Out, const Bytes &Pixels) {
  if (!stbir_resize_uint8_srgb(Pixels.data(), PhotoWidth, PhotoHeight, 0, Out,
                               PhotoWidth * 2 / 5, PhotoHeight * 2 / 5, 0,
                               PhotoChannels, STBIR_ALPHA_CHANNEL_NONE, 0))
    abort();
}
ARGUMENTS(shrinkPhoto, output().length(PhotoSize / 4), photo());
