//===- Inputs.h - Made-up input for the real programs -----------*- C++ -*-===//

#ifndef BISHENG_TEST_BENCHMARKS_PROGRAMS_INPUTS_H
#define BISHENG_TEST_BENCHMARKS_PROGRAMS_INPUTS_H

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

namespace bisheng::bench {

using Bytes = std::vector<uint8_t>;

constexpr int PhotoWidth = 640, PhotoHeight = 480, PhotoChannels = 3;
constexpr size_t PhotoSize = size_t(PhotoWidth) * PhotoHeight * PhotoChannels;

/// Returns RGB pixels with what a photograph has: shading, edges and grain.
inline Bytes photo() {
  std::minstd_rand Random(1); // NOLINT(bugprone-random-generator-seed)
  Bytes Pixels;
  for (int Y = 0; Y < PhotoHeight; ++Y) {
    for (int X = 0; X < PhotoWidth; ++X) {
      int Patch = (X / 53 * 7 + (Y + X / 4) / 41 * 13) % 5 * 20;
      for (int Channel = 0; Channel < PhotoChannels; ++Channel) {
        double Shade = 70 * std::sin(X * 0.011 * (Channel + 1) + Y * 0.017);
        int Level = 80 + Patch + int(Shade) + int(Random() % 7);
        Pixels.push_back(uint8_t(std::clamp(Level, 0, 255)));
      }
    }
  }
  return Pixels;
}

} // namespace bisheng::bench

#endif // BISHENG_TEST_BENCHMARKS_PROGRAMS_INPUTS_H
