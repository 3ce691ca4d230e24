// Writes a photograph-like picture (1280 by 720, RGBA) and four seconds of music-like sound (16-bit stereo).
#include <math.h>
#include <stdio.h>
#ifndef SEED
#define SEED 0
#endif
static double noise(unsigned x, unsigned y) {
  unsigned h = x * 374761393 + y * 668265263 + SEED * 2246822519U;
  h = (h ^ h >> 13) * 1274126177;
  return (h ^ h >> 16) / 2147483648. - 1;
}
static double smooth(double x, double y) {
  int i = x, j = y;
  x -= i, y -= j;
  return (noise(i, j) * (1 - x) + noise(i + 1, j) * x) * (1 - y) +
         (noise(i, j + 1) * (1 - x) + noise(i + 1, j + 1) * x) * y;
}
int main(void) {
  FILE *picture = fopen("picture", "wb"), *sound = fopen("sound", "wb");
  for (int y = 0; y < 720; y++)
    for (int x = 0; x < 1280; x++)
      for (int k = 0; k < 4; k++) {
        double v = 128 + 40 * smooth(x / 200. + 9 * k, y / 200.) +
                   (smooth(x / 90., y / 70. + 5) > .2 ? 35 : -10),
               rough = fabs(smooth(x / 150. + 3, y / 150.));
        double s = 40;
        for (int octave = 0; octave < 5; octave++, s /= 2.5)
          v += rough * 9 * pow(s, .4) * smooth(x / s, y / s);
        putc(fmin(fmax(v + noise(x + k, y), 0), 255), picture);
      }
  for (int i = 0; i < 4 * 44100; i++)
    for (int k = 0; k < 2; k++) {
      double v =
          20 * noise(i, k) + 2500 * exp(-(i % 22050) / 900.) * noise(i, 7);
      for (int voice = 1; voice < 4; voice++)
        for (int h = 1; h < 9; h++) {
          int length = 7350 * voice;
          double pitch =
              440. / voice * pow(2, (int)(7 * noise(i / length, voice)) / 12.);
          v += (2500 + 700 * k * (voice - 2)) / h *
               exp(-3. * (i % length) / length) *
               sin(6.283 * h * pitch * i / 44100);
        }
      short s = v;
      fwrite(&s, 2, 1, sound);
    }
}
