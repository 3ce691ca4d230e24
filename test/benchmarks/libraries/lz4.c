// Compresses text quickly and well, in frames with checksums, and decompresses it.
// Headers: liblz4-dev

#include "inputs.h"
#include "lz4frame.h"
int main(int argc, char **argv) {
  size_t n;
  char *text = load(argv[2], &n), *packed = malloc(2 * n), *out = malloc(n);
  LZ4F_dctx *decoder;
  LZ4F_createDecompressionContext(&decoder, LZ4F_VERSION);
  REPEAT(8) {
    LZ4F_preferences_t settings = {.frameInfo.contentChecksumFlag = 1,
                                   .compressionLevel = round % 8 ? 0 : 6};
    size_t size = LZ4F_compressFrame(packed, 2 * n, text, n, &settings),
           room = n;
    mix(packed, size);
    LZ4F_decompress(decoder, out, &room, packed, &size, 0);
    mix(out, room);
  }
  free(packed), free(out);
  return done();
}
