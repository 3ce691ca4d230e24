//===- Pixels.cpp - Image and video arithmetic ----------------------------===//

#include "test/benchmarks/runner/Kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

static uint8_t clipByte(int V) { return V & ~255 ? ~V >> 31 : V; }

KERNEL void storeFiltered(uint8_t *Out, const int16_t *In, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = clipByte((In[I] + 32) >> 6);
}
ARGUMENTS(storeFiltered, output(), values(-3e3, 2e4), N);

KERNEL void predictFromBoth(uint8_t *Out, const int16_t *Past,
                            const int16_t *Future, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = std::clamp((Past[I] + Future[I] + 64) >> 7, 0, 255);
}
ARGUMENTS(predictFromBoth, output(), values(-3e3, 2e4), values(-3e3, 2e4), N);

KERNEL void addResidual(uint8_t *Pixels, const int16_t *Residual, int N) {
  for (int I = 0; I < N; I++) {
    int V = Pixels[I] + Residual[I];
    if (V < 0)
      V = 0;
    else if (V > 255)
      V = 255;
    Pixels[I] = V;
  }
}
ARGUMENTS(addResidual, values(0, 255), values(-300, 300), N);

KERNEL void halfPel(uint8_t *Out, const uint8_t *In, int N) {
  for (int I = 0; I < N - 5; I++)
    Out[I] = clipByte((In[I] + In[I + 5] - 5 * (In[I + 1] + In[I + 4]) +
                       20 * (In[I + 2] + In[I + 3]) + 16) >>
                      5);
}
ARGUMENTS(halfPel, output(), values(0, 255).overlapping(-1), N);

KERNEL void smoothEdge(uint8_t *Out, const uint8_t *Above, const uint8_t *Row,
                       const uint8_t *Below, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = (Above[I] + 2 * Row[I] + Below[I] + 2) >> 2;
}
ARGUMENTS(smoothEdge, output(), values(0, 255), values(0, 255), values(0, 255),
          N);

KERNEL void upsampleChroma(uint8_t *Out, const uint8_t *Near,
                           const uint8_t *Far, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = (3 * Near[I] + Far[I] + 2) / 4;
}
ARGUMENTS(upsampleChroma, output(), values(0, 255), values(0, 255), N);

KERNEL void halveImage(uint8_t *Out, const uint8_t *Top, const uint8_t *Bottom,
                       size_t N) {
  for (size_t I = 0; I < N; I++)
    Out[I] =
        (Top[2 * I] + Top[2 * I + 1] + Bottom[2 * I] + Bottom[2 * I + 1] + 2) >>
        2;
}
ARGUMENTS(halveImage, output(), values(0, 255).times(2),
          values(0, 255).times(2), Size);

KERNEL void premultiply(uint8_t *Colour, const uint8_t *Alpha, int N) {
  for (int I = 0; I < N; I++)
    Colour[I] = (Colour[I] * Alpha[I] + 127) / 255;
}
ARGUMENTS(premultiply, values(0, 255), values(0, 255), N);

KERNEL void blend(uint8_t *Back, const uint8_t *Front, const uint8_t *Alpha,
                  int N) {
  for (int I = 0; I < N; I++)
    Back[I] = (Front[I] * Alpha[I] + Back[I] * (255 - Alpha[I])) / 255;
}
ARGUMENTS(blend, values(0, 255), values(0, 255), values(0, 255), N);

KERNEL void toGrey(uint8_t *Grey, const uint8_t *Rgb, size_t N) {
  for (size_t I = 0; I < N; I++)
    Grey[I] =
        (77 * Rgb[3 * I] + 150 * Rgb[3 * I + 1] + 29 * Rgb[3 * I + 2] + 128) >>
        8;
}
ARGUMENTS(toGrey, output(), values(0, 255).times(3), Size);

KERNEL void sharpen(uint8_t *Out, const uint8_t *In, const uint8_t *Blurred,
                    int N) {
  for (int I = 0; I < N; I++)
    Out[I] = std::min(std::max(2 * In[I] - Blurred[I], 0), 255);
}
ARGUMENTS(sharpen, output(), values(0, 255), values(0, 255), N);

KERNEL void tenBitsToEight(uint8_t *Out, const uint16_t *In, int N) {
  for (int I = 0; I < N; I++) {
    unsigned V = (In[I] + 2U) >> 2;
    Out[I] = V > 255 ? 255 : V;
  }
}
ARGUMENTS(tenBitsToEight, output(), values(0, 1023), N);

KERNEL void frameDifference(uint8_t *Out, const uint8_t *Now,
                            const uint8_t *Before, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = std::min(std::abs(Now[I] - Before[I]) * 4, 255);
}
ARGUMENTS(frameDifference, output(), values(0, 255), values(0, 255), N);

KERNEL int blockDistance(const uint8_t *A, const uint8_t *B, int N) {
  int Sum = 0;
  for (int I = 0; I < N; I++)
    Sum += A[I] > B[I] ? A[I] - B[I] : B[I] - A[I];
  return Sum;
}
ARGUMENTS(blockDistance, values(0, 255), values(0, 255), N);

KERNEL uint64_t squaredError(const uint8_t *A, const uint8_t *B, int N) {
  uint64_t Sum = 0;
  for (int I = 0; I < N; I++) {
    int Error = A[I] - B[I];
    Sum += Error * Error;
  }
  return Sum;
}
ARGUMENTS(squaredError, values(0, 255), values(0, 255), N);

KERNEL uint32_t brightness(const uint8_t *Pixels, size_t N) {
  uint32_t Sum = 0;
  for (size_t I = 0; I < N; I++)
    Sum += Pixels[I];
  return Sum;
}
ARGUMENTS(brightness, values(0, 255), Size);

KERNEL size_t countOverexposed(const uint8_t *Pixels, uint8_t Limit, size_t N) {
  return std::count_if(Pixels, Pixels + N,
                       [=](uint8_t Each) { return Each > Limit; });
}
ARGUMENTS(countOverexposed, values(0, 255), 240, Size);

KERNEL void addDeepResidual(uint16_t *Pixels, const int16_t *Residual,
                            int Depth, int N) {
  for (int I = 0; I < N; I++)
    Pixels[I] = std::clamp(Pixels[I] + Residual[I], 0, (1 << Depth) - 1);
}
ARGUMENTS(addDeepResidual, values(0, 1023), values(-300, 300), 10, N);

KERNEL void changeContrast(uint8_t *Out, const uint8_t *In, int Gain, int N) {
  for (int I = 0; I < N; I++)
    Out[I] = std::clamp((In[I] * Gain + 128) >> 8, 0, 255);
}
ARGUMENTS(changeContrast, output(), values(0, 255), 300, N);

KERNEL int largestChange(const uint8_t *Now, const uint8_t *Before, int N) {
  int Largest = 0;
  for (int I = 0; I < N; I++)
    Largest = std::max(Largest, std::abs(Now[I] - Before[I]));
  return Largest;
}
ARGUMENTS(largestChange, values(0, 255), values(0, 255), N);
