// Encodes sound as Vorbis, and decodes each packet.
// Headers: libvorbis-dev libogg-dev

#include "inputs.h"
#include "vorbis/vorbisenc.h"
struct Codec {
  vorbis_info info;
  vorbis_comment comment;
  vorbis_dsp_state state;
  vorbis_block block;
};
static struct Codec encoder, decoder;
static void decode(ogg_packet *packet) {
  float **channels;
  if (!vorbis_synthesis(&decoder.block, packet))
    vorbis_synthesis_blockin(&decoder.state, &decoder.block);
  int count = vorbis_synthesis_pcmout(&decoder.state, &channels);
  if (count)
    mix(channels[0], 4L * count), vorbis_synthesis_read(&decoder.state, count);
}
int main(int argc, char **argv) {
  size_t n;
  short *sound = (short *)load(argv[2], &n);
  ogg_packet headers[3], packet;
  vorbis_info_init(&encoder.info), vorbis_info_init(&decoder.info);
  if (vorbis_encode_init_vbr(&encoder.info, 2, 44100, .4F))
    return 1;
  vorbis_analysis_init(&encoder.state, &encoder.info);
  vorbis_block_init(&encoder.state, &encoder.block);
  vorbis_analysis_headerout(&encoder.state, &encoder.comment, headers,
                            headers + 1, headers + 2);
  for (int i = 0; i < 3; i++)
    vorbis_synthesis_headerin(&decoder.info, &decoder.comment, headers + i);
  vorbis_synthesis_init(&decoder.state, &decoder.info);
  vorbis_block_init(&decoder.state, &decoder.block);
  REPEAT(1)
  for (size_t at = 0; at + 2048 <= n / 2; at += 2048) {
    float **channels = vorbis_analysis_buffer(&encoder.state, 1024);
    for (int i = 0; i < 2048; i++)
      channels[i % 2][i / 2] = sound[at + i] / 32768.F;
    vorbis_analysis_wrote(&encoder.state, 1024);
    while (vorbis_analysis_blockout(&encoder.state, &encoder.block) == 1)
      vorbis_analysis(&encoder.block, &packet), decode(&packet);
  }
  return done();
}
