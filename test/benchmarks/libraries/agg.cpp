// Draws translucent shapes over a picture, turns it, and blurs it.
// Headers: libagg2-dev

#include "agg_renderer_base.h"

// This uses the renderer without including it.
#include "agg_blur.h"
#include "agg_conv_stroke.h"
#include "agg_ellipse.h"
#include "agg_image_accessors.h"
#include "agg_pixfmt_rgba.h"
#include "agg_rasterizer_scanline_aa.h"
#include "agg_renderer_scanline.h"
#include "agg_scanline_p.h"
#include "agg_span_allocator.h"
#include "agg_span_image_filter_rgba.h"
#include "agg_span_interpolator_linear.h"
#include "inputs.h"
using namespace agg;
int main(int, char **argv) {
  size_t n;
  auto *rgba = (int8u *)load(argv[2], &n), *out = (int8u *)load(argv[2], &n);
  rendering_buffer from(rgba, 1280, 720, 5120), to(out, 1280, 720, 5120);
  pixfmt_rgba32 source(from), pixels(to);
  renderer_base<pixfmt_rgba32> canvas(pixels);
  rasterizer_scanline_aa<> shape;
  scanline_p8 line;
  span_allocator<rgba8> spans;
  REPEAT(2) {
    for (int i = 0; i < 200; i++) {
      ellipse oval(i * 97 % 1280, i * 61 % 720, 10 + i % 130, 10 + i * 7 % 90);
      shape.add_path(oval);
      render_scanlines_aa_solid(shape, line, canvas,
                                rgba8(i, 255 - i, round, 40 + i));
      conv_stroke<ellipse> outline(oval);
      outline.width(3);
      shape.add_path(outline);
      render_scanlines_aa_solid(shape, line, canvas, rgba8(0, 0, i, 200));
    }
    trans_affine turn = trans_affine_rotation(.05 * round + .1);
    span_interpolator_linear<> steps(turn);
    image_accessor_clone<pixfmt_rgba32> reader(source);
    span_image_filter_rgba_bilinear<decltype(reader), decltype(steps)> filter(
        reader, steps);
    ellipse window(640, 360, 500, 300);
    shape.add_path(window);
    render_scanlines_aa(shape, line, canvas, spans, filter);
    stack_blur_rgba32(pixels, 4, 4);
    mix(out, n);
  }
  return done();
}
