// Encodes video as H.264, and decodes it.
// Headers: libopenh264-dev

#include "codec_api.h"
#include "inputs.h"
#include "yuv.h"
int main(int, char **argv) {
  size_t n;
  char *rgba = load(argv[2], &n);
  static unsigned char yuv[FrameLuma * 3 / 2];
  ISVCEncoder *encoder;
  ISVCDecoder *decoder;
  WelsCreateSVCEncoder(&encoder), WelsCreateDecoder(&decoder);
  SEncParamBase settings = {
      CAMERA_VIDEO_REAL_TIME, FrameWidth, FrameHeight, 1500000,
      RC_QUALITY_MODE,        30};
  SDecodingParam decoding = {};
  if (encoder->Initialize(&settings) || decoder->Initialize(&decoding))
    return 1;
  REPEAT(6) {
    makeFrame(rgba, round, yuv);
    SSourcePicture picture = {videoFormatI420,
                              {FrameWidth, FrameWidth / 2, FrameWidth / 2},
                              {yuv, yuv + FrameLuma, yuv + FrameLuma * 5 / 4},
                              FrameWidth,
                              FrameHeight,
                              round * 33LL};
    SFrameBSInfo coded = {};
    if (encoder->EncodeFrame(&picture, &coded))
      return 1;
    unsigned char *planes[3];
    SBufferInfo shown = {};
    if (coded.iFrameSizeInBytes)
      decoder->DecodeFrameNoDelay(coded.sLayerInfo[0].pBsBuf,
                                  coded.iFrameSizeInBytes, planes, &shown);
    if (shown.iBufferStatus)
      mix(planes[0], FrameLuma);
  }
  return done();
}
