//===- StbImage.cpp - Reads and writes PNG and JPEG with stb --------------===//

#include "test/benchmarks/programs/Inputs.h"
#include "test/benchmarks/runner/Kernel.h"

#include <cstring>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

using namespace bisheng::bench;

namespace {
enum Format { Png, Jpeg };
} // namespace

static Bytes encode(const Bytes &Pixels, Format Kind) {
  Bytes File;
  auto Append = [](void *Context, void *Data, int Size) {
    auto *Into = static_cast<Bytes *>(Context);
    auto *First = static_cast<uint8_t *>(Data);
    Into->insert(Into->end(), First, First + Size);
  };
  if (Kind == Png)
    stbi_write_png_to_func(Append, &File, PhotoWidth, PhotoHeight,
                           PhotoChannels, Pixels.data(), 0);
  else
    stbi_write_jpg_to_func(Append, &File, PhotoWidth, PhotoHeight,
                           PhotoChannels, Pixels.data(), 85);
  return File;
}

static size_t encodeInto(uint8_t *Out, const Bytes &Pixels, Format Kind) {
  Bytes File = encode(Pixels, Kind);
  memcpy(Out, File.data(), File.size());
  return File.size();
}

static void decodeInto(uint8_t *Out, const Bytes &File) {
  int Width = 0, Height = 0;
  uint8_t *Pixels = stbi_load_from_memory(File.data(), int(File.size()), &Width,
                                          &Height, nullptr, PhotoChannels);
  if (!Pixels)
    abort();
  memcpy(Out, Pixels, PhotoSize);
  stbi_image_free(Pixels);
}

KERNEL size_t encodePng(uint8_t *Out, const Bytes &Pixels) {
  return encodeInto(Out, Pixels, Png);
}
ARGUMENTS(encodePng, output().length(2 * PhotoSize), photo());

KERNEL size_t encodeJpeg(uint8_t *Out, const Bytes &Pixels) {
  return encodeInto(Out, Pixels, Jpeg);
}
ARGUMENTS(encodeJpeg, output().length(PhotoSize), photo());

KERNEL void decodePng(uint8_t *Out, const Bytes &File) {
  decodeInto(Out, File);
}
ARGUMENTS(decodePng, output().length(PhotoSize), encode(photo(), Png));

KERNEL void decodeJpeg(uint8_t *Out, const Bytes &File) {
  decodeInto(Out, File);
}
ARGUMENTS(decodeJpeg, output().length(PhotoSize), encode(photo(), Jpeg));
