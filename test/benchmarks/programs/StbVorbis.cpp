//===- StbVorbis.cpp - Decodes Ogg Vorbis with stb ------------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <vector>

#define STB_VORBIS_HEADER_ONLY
#include <stb/stb_vorbis.h>

constexpr int MaxSamples = 1 << 20;

inline std::vector<uint8_t> recording() {
  std::ifstream File(
      "/usr/share/sounds/freedesktop/stereo/alarm-clock-elapsed.oga",
      std::ios::binary);
  return {std::istreambuf_iterator<char>(File), {}};
}

KERNEL int decodeVorbis(short *Samples, const std::vector<uint8_t> &File) {
  stb_vorbis *Decoder =
      stb_vorbis_open_memory(File.data(), int(File.size()), nullptr, nullptr);
  if (!Decoder)
    abort();
  int Frames =
      stb_vorbis_get_samples_short_interleaved(Decoder, 2, Samples, MaxSamples);
  stb_vorbis_close(Decoder);
  return Frames;
}
ARGUMENTS(decodeVorbis, output().length(MaxSamples), recording());
