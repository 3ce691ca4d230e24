// Encodes a sound as MP3.
// Headers: libmp3lame-dev

#include "lame.h"
#include "inputs.h"
int main(int argc, char **argv) {
  size_t n;
  short *pcm = (short *)load(argv[2], &n);
  static unsigned char out[1 << 16];
  lame_t l = lame_init();
  lame_set_VBR(l, vbr_off), lame_set_brate(l, 128), lame_init_params(l);
  REPEAT(1) {
    for (size_t at = 0; at + 4096 <= n / 4; at += 4096)
      mix(out, lame_encode_buffer_interleaved(l, pcm + 2 * at, 4096, out,
                                              sizeof out));
  }
  return done();
}
