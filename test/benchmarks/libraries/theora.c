// Encodes and decodes a pan across a picture.
// Headers: libtheora-dev libogg-dev

#include "inputs.h"
#include "theora/theoradec.h"
#include "theora/theoraenc.h"
int main(int argc, char **argv) {
  enum { W = 480, H = 272 };
  size_t n;
  unsigned char *rgba = (unsigned char *)load(argv[2], &n);
  static unsigned char planes[3][1280 * 720];
  for (int i = 0; i < 1280 * 720; i++)
    for (int k = 0; k < 3; k++)
      planes[k][i] = rgba[4 * i + k];
  th_info info, in;
  th_comment c, ic;
  th_setup_info *setup = 0;
  ogg_packet p;
  th_info_init(&info), th_info_init(&in), th_comment_init(&c),
      th_comment_init(&ic);
  info.frame_width = info.pic_width = W,
  info.frame_height = info.pic_height = H, info.fps_numerator = 30,
  info.fps_denominator = 1, info.quality = 40;
  th_enc_ctx *e = th_encode_alloc(&info);
  while (th_encode_flushheader(e, &c, &p) > 0)
    th_decode_headerin(&in, &ic, &setup, &p);
  th_dec_ctx *d = th_decode_alloc(&in, setup);
  REPEAT(8) {
    th_ycbcr_buffer f;
    for (int k = 0; k < 3; k++)
      f[k] = (th_img_plane){W >> !!k, H >> !!k, 1280,
                            planes[k] +
                                (1280 * 2 * round + 3 * round) / (k ? 2 : 1) /
                                    1280 * 1280 +
                                3 * round / (k ? 2 : 1)};
    th_encode_ycbcr_in(e, f);
    while (th_encode_packetout(e, 0, &p) > 0)
      mix(p.packet, p.bytes), th_decode_packetin(d, &p, 0),
          th_decode_ycbcr_out(d, f), mix(f[0].data, W);
  }
  return done();
}
