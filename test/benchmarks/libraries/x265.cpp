// Encodes video as H.265.
// Headers: libx265-dev

#include "x265.h"
#include "inputs.h"
#include "yuv.h"
int main(int, char **argv) {
  size_t n;
  char *rgba = load(argv[2], &n);
  static unsigned char yuv[FrameLuma * 3 / 2];
  x265_param *settings = x265_param_alloc();
  x265_param_default_preset(settings, "veryfast", "zerolatency");
  x265_param_parse(settings, "pools", "none");
  settings->sourceWidth = FrameWidth, settings->sourceHeight = FrameHeight;
  settings->fpsNum = 30, settings->fpsDenom = 1;
  settings->logLevel = X265_LOG_ERROR, settings->bEmitInfoSEI = 0;
  x265_encoder *encoder = x265_encoder_open(settings);
  if (!encoder)
    return 1;
  x265_picture picture;
  x265_picture_init(settings, &picture);
  for (int k = 0; k < 3; k++) {
    picture.planes[k] = yuv + (k ? FrameLuma * (3 + k) / 4 : 0);
    picture.stride[k] = k ? FrameWidth / 2 : FrameWidth;
  }
  REPEAT(2) {
    makeFrame(rgba, round, yuv);
    x265_nal *units;
    uint32_t count = 0;
    x265_encoder_encode(encoder, &units, &count, &picture, nullptr);
    for (uint32_t i = 0; i < count; i++)
      mix(units[i].payload, units[i].sizeBytes);
  }
  return done();
}
