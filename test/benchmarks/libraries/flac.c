// Encodes a sound, and decodes it again.
// Headers: libflac-dev

#include "FLAC/all.h"
#include "inputs.h"
static unsigned char file[1 << 23];
static size_t size, at;
static FLAC__StreamEncoderWriteStatus put(const FLAC__StreamEncoder *e,
                                          const FLAC__byte *b, size_t n,
                                          uint32_t s, uint32_t f, void *u) {
  memcpy(file + size, b, n), size += n;
  return 0;
}
static FLAC__StreamDecoderReadStatus get(const FLAC__StreamDecoder *d,
                                         FLAC__byte *b, size_t *n, void *u) {
  if (*n > size - at)
    *n = size - at;
  memcpy(b, file + at, *n), at += *n;
  return !*n;
}
static FLAC__StreamDecoderWriteStatus got(const FLAC__StreamDecoder *d,
                                          const FLAC__Frame *f,
                                          const FLAC__int32 *const b[],
                                          void *u) {
  mix(b[0], 4 * f->header.blocksize);
  return 0;
}
static void failed(const FLAC__StreamDecoder *d,
                   FLAC__StreamDecoderErrorStatus s, void *u) {
  abort();
}
int main(int argc, char **argv) {
  size_t n;
  short *pcm = (short *)load(argv[2], &n);
  int *wide = malloc(2 * n);
  for (size_t i = 0; i < n / 2; i++)
    wide[i] = pcm[i];
  REPEAT(3) {
    FLAC__StreamEncoder *e = FLAC__stream_encoder_new();
    size = at = 0;
    FLAC__stream_encoder_set_compression_level(e, 5),
        FLAC__stream_encoder_init_stream(e, put, 0, 0, 0, 0);
    FLAC__stream_encoder_process_interleaved(e, wide, n / 4),
        FLAC__stream_encoder_finish(e), mix(file, size);
    FLAC__StreamDecoder *d = FLAC__stream_decoder_new();
    FLAC__stream_decoder_init_stream(d, get, 0, 0, 0, 0, got, 0, failed, 0),
        FLAC__stream_decoder_process_until_end_of_stream(d);
  }
  return done();
}
