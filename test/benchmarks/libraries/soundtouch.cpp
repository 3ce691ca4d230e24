// Changes the tempo and the pitch of a sound.
// Headers: libsoundtouch-dev

#include "SoundTouch.h"
#include "inputs.h"
int main(int argc, char **argv) {
  size_t n;
  short *pcm = (short *)load(argv[2], &n);
  static float in[4096], out[8192];
  soundtouch::SoundTouch s;
  s.setSampleRate(44100), s.setChannels(2), s.setTempo(1.25),
      s.setPitchSemiTones(2);
  REPEAT(1) for (size_t at = 0; at + 4096 <= n / 2; at += 4096) {
    for (int i = 0; i < 4096; i++)
      in[i] = pcm[at + i] / 32768.f;
    s.putSamples(in, 2048);
    while (unsigned got = s.receiveSamples(out, 4096))
      mix(out, 8 * got);
  }
  return done();
}
