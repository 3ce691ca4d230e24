// Resamples a sound, cancels its echo and removes noise.
// Headers: libspeexdsp-dev

#include "inputs.h"
#include "speex/speex_echo.h"
#include "speex/speex_preprocess.h"
#include "speex/speex_resampler.h"
int main(int argc, char **argv) {
  size_t n;
  short *pcm = (short *)load(argv[2], &n), far[160], mic[160], out[160];
  SpeexResamplerState *r = speex_resampler_init(1, 48000, 16000, 5, 0);
  SpeexEchoState *echo = speex_echo_state_init(160, 2048);
  SpeexPreprocessState *pre = speex_preprocess_state_init(160, 16000);
  speex_preprocess_ctl(pre, SPEEX_PREPROCESS_SET_ECHO_STATE, echo);
  REPEAT(2) for (size_t at = 0; at + 9000 <= n / 2; at += 480) {
    unsigned in = 480, got = 160;
    speex_resampler_process_int(r, 0, pcm + at, &in, far, &got);
    for (int i = 0; i < 160; i++)
      mic[i] = far[i] / 3 + pcm[at + 8000 + i] / 8;
    speex_echo_cancellation(echo, mic, far, out),
        speex_preprocess_run(pre, out), mix(out, 320);
  }
  return done();
}
