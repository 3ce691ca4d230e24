// Resamples stereo and mono sound from 44.1 to 48 kHz.
// Headers: libsamplerate0-dev

#include "samplerate.h"
#include "inputs.h"
int main(int argc, char **argv) {
  size_t n;
  short *sound = (short *)load(argv[2], &n);
  static float in[400000], out[440000];
  static short result[440000];
  REPEAT(1)
  for (int channels = 1; channels <= 2; channels++) {
    src_short_to_float_array(sound, in, n / 2);
    SRC_DATA job = {.data_in = in,
                    .data_out = out,
                    .input_frames = n / 4,
                    .output_frames = 220000,
                    .src_ratio = 48 / 44.1};
    if (src_simple(&job,
                   channels == 1 ? SRC_SINC_FASTEST : SRC_SINC_MEDIUM_QUALITY,
                   channels))
      return 1;
    src_float_to_short_array(out, result, job.output_frames_gen * channels);
    mix(result, sizeof result);
  }
  return done();
}
