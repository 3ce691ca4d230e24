// Takes sound to its spectrum and back, in windows of two sizes.
// Headers: libkissfft-dev

#include "inputs.h"
#include "kiss_fftr.h"
int main(int argc, char **argv) {
  size_t n;
  short *sound = (short *)load(argv[2], &n);
  static float window[2048];
  static kiss_fft_cpx spectrum[1025];
  for (int size = 960; size <= 2048; size += 1088) {
    kiss_fftr_cfg there = kiss_fftr_alloc(size, 0, 0, 0),
                  back = kiss_fftr_alloc(size, 1, 0, 0);
    REPEAT(8)
    for (size_t at = 0; at + size <= n / 2; at += size) {
      for (int i = 0; i < size; i++)
        window[i] = sound[at + i];
      kiss_fftr(there, window, spectrum), kiss_fftri(back, spectrum, window);
      mix(window, sizeof window);
    }
  }
  return done();
}
