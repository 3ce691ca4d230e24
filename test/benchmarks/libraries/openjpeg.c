// Compresses a picture as JPEG 2000, and decompresses it.
// Headers: libopenjp2-7-dev

#include "openjpeg.h"
#include "inputs.h"
int main(int argc, char **argv) {
  size_t n;
  unsigned char *rgba = (unsigned char *)load(argv[2], &n);
  enum { Width = 640, Height = 360 };
  opj_image_cmptparm_t plane = {.dx = 1,
                                .dy = 1,
                                .w = Width,
                                .h = Height,
                                .prec = 8},
                       planes[3] = {plane, plane, plane};
  REPEAT(1) {
    opj_image_t *image = opj_image_create(3, planes, OPJ_CLRSPC_SRGB), *decoded;
    image->x1 = Width, image->y1 = Height;
    for (int i = 0; i < Width * Height * 3; i++)
      image->comps[i % 3].data[i / 3] =
          rgba[i / 3 / Width * 5120 + i / 3 % Width * 4 + i % 3];
    opj_cparameters_t settings;
    opj_set_default_encoder_parameters(&settings);
    settings.tcp_numlayers = 1, settings.tcp_rates[0] = 15,
    settings.cp_disto_alloc = 1;
    settings.irreversible = !(round % 2), settings.tcp_mct = 1;
    opj_codec_t *codec = opj_create_compress(OPJ_CODEC_J2K);
    opj_stream_t *file = opj_stream_create_default_file_stream("coded", 0);
    if (!opj_setup_encoder(codec, &settings, image) ||
        !opj_start_compress(codec, image, file) || !opj_encode(codec, file) ||
        !opj_end_compress(codec, file))
      return 1;
    opj_stream_destroy(file);
    opj_dparameters_t decoding;
    opj_set_default_decoder_parameters(&decoding);
    codec = opj_create_decompress(OPJ_CODEC_J2K);
    file = opj_stream_create_default_file_stream("coded", 1);
    if (!opj_setup_decoder(codec, &decoding) ||
        !opj_read_header(file, codec, &decoded) ||
        !opj_decode(codec, file, decoded))
      return 1;
    mix(decoded->comps[1].data, 4L * Width * Height);
  }
  return done();
}
