// Brightens a camera frame, and builds the histogram that the next frame's
// exposure is chosen from. The histogram keeps stock Clang from vectorizing any
// of the loop.
//
// Prints a checksum, and on standard error the best time for a frame.

#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { Width = 1280, Height = 720, Levels = 256, Frames = 200 };

__attribute__((noinline)) void exposeRow(uint8_t *Out, const uint8_t *In,
                                         int Count, float Gain,
                                         uint32_t *Histogram) {
  for (int I = 0; I < Count; ++I) {
    float Light = In[I] * Gain;
    float Compressed = Light * (1 + Light / 16) / (1 + Light);
    Out[I] = (uint8_t)(int)((Compressed < 1 ? Compressed : 1) * 255 + 0.5F);
    ++Histogram[In[I]];
  }
}

static double milliseconds(void) {
  struct timespec Now;
  clock_gettime(CLOCK_MONOTONIC, &Now);
  return Now.tv_sec * 1e3 + Now.tv_nsec / 1e6;
}

static uint8_t Raw[Height][Width], Exposed[Height][Width];
static uint32_t Histogram[Levels];

int main(void) {
  uint32_t Noise = 1;
  for (int Y = 0; Y < Height; ++Y) {
    for (int X = 0; X < Width; ++X) {
      Noise = Noise * 1664525 + 1013904223;
      Raw[Y][X] = (X + Y) / 11 + (Noise >> 26);
    }
  }

  double Best = 1e9;
  for (int Frame = 0; Frame < Frames; ++Frame) {
    double Start = milliseconds();
    for (int Y = 0; Y < Height; ++Y)
      exposeRow(Exposed[Y], Raw[Y], Width, 0.02F + Frame * 1e-4F, Histogram);
    double Taken = milliseconds() - Start;
    Best = Taken < Best ? Taken : Best;
  }

  uint32_t Checksum = 0;
  for (int Y = 0; Y < Height; ++Y)
    for (int X = 0; X < Width; ++X)
      Checksum = Checksum * 31 + Exposed[Y][X];
  for (int Level = 0; Level < Levels; ++Level)
    Checksum = Checksum * 31 + Histogram[Level];
  printf("checksum %08x\n", Checksum);
  fprintf(stderr, "%.3f\n", Best);
}
