// Reduces a picture to a palette, with dithering.
// Headers: libimagequant-dev

#include "inputs.h"
#include "libimagequant.h"
int main(int argc, char **argv) {
  size_t n;
  char *rgba = load(argv[2], &n), *out = malloc(n);
  REPEAT(1) {
    liq_attr *settings = liq_attr_create();
    liq_set_speed(settings, 5);
    liq_image *image =
        liq_image_create_rgba(settings, rgba + round * 5120L * 40, 1280, 60, 0);
    liq_result *result;
    if (liq_image_quantize(image, settings, &result) != LIQ_OK)
      exit(1);
    liq_set_dithering_level(result, 1);
    liq_write_remapped_image(result, image, out, n);
    mix(out, 1280L * 60);
  }
  free(out);
  return done();
}
