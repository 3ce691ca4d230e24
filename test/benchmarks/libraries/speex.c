// Encodes sound as wide-band speech, and decodes it.
// Headers: libspeex-dev

#include "speex/speex.h"
#include "inputs.h"
int main(int argc, char **argv) {
  size_t n;
  short *sound = (short *)load(argv[2], &n), frame[320];
  void *encoder = speex_encoder_init(&speex_wb_mode),
       *decoder = speex_decoder_init(&speex_wb_mode);
  SpeexBits bits;
  speex_bits_init(&bits);
  REPEAT(2)
  for (size_t at = 0; at + 1280 <= n / 2; at += 1280) {
    for (int i = 0; i < 320; i++)
      frame[i] = sound[at + 4L * i];
    speex_bits_reset(&bits);
    speex_encode_int(encoder, frame, &bits);
    speex_bits_rewind(&bits);
    speex_decode_int(decoder, &bits, frame);
    mix(frame, sizeof frame);
  }
  return done();
}
