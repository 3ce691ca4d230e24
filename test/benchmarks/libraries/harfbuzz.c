// Shapes each line of a text. Takes pairs of a font and a text.
// Headers: libharfbuzz-dev

#include "hb.h"
#include "inputs.h"
int main(int argc, char **argv) {
  hb_buffer_t *b = hb_buffer_create();
  for (int k = 2; k < argc; k += 2) {
    size_t n;
    char *text = load(argv[k + 1], &n);
    unsigned count;
    hb_font_t *font =
        hb_font_create(hb_face_create(hb_blob_create_from_file(argv[k]), 0));
    REPEAT(1)
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
      hb_buffer_clear_contents(b),
          hb_buffer_add_utf8(b, line, end - line, 0, -1),
          hb_buffer_guess_segment_properties(b), hb_shape(font, b, 0, 0);
      hb_glyph_position_t *at = hb_buffer_get_glyph_positions(b, &count);
      for (unsigned i = 0; i < count; i++)
        sum = sum * 3 + at[i].x_advance;
    }
  }
  return done();
}
