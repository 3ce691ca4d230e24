// Encodes sound as GSM speech, and decodes it.
// Headers: libgsm1-dev

#include "gsm.h"
#include "inputs.h"
int main(int argc, char **argv) {
  size_t n;
  short *sound = (short *)load(argv[2], &n), frame[160];
  gsm encoder = gsm_create(), decoder = gsm_create();
  gsm_frame coded;
  REPEAT(4)
  for (size_t at = 0; at + 320 <= n / 2; at += 320) {
    for (int i = 0; i < 160; i++)
      frame[i] = sound[at + 2L * i];
    gsm_encode(encoder, frame, coded);
    gsm_decode(decoder, coded, frame);
    mix(frame, sizeof frame);
  }
  return done();
}
