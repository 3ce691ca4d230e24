// Makes thumbnails: scales, turns, blurs and blends a picture.
// Headers: libgd-dev

#include "gd.h"
#include "inputs.h"
static void take(gdImagePtr image) {
  for (int y = 0; y < gdImageSY(image); y++)
    mix(image->tpixels[y], 4L * gdImageSX(image));
  gdImageDestroy(image);
}
int main(int argc, char **argv) {
  size_t n;
  unsigned char *rgba = (unsigned char *)load(argv[2], &n);
  gdImagePtr picture = gdImageCreateTrueColor(1280, 720);
  for (int i = 0; i < 1280 * 720; i++, rgba += 4)
    picture->tpixels[i / 1280][i % 1280] =
        gdTrueColor(rgba[0], rgba[1], rgba[2]);
  gdImageSetInterpolationMethod(picture, GD_MITCHELL);
  REPEAT(1) {
    gdImagePtr small = gdImageScale(picture, 500, 280),
               other = gdImageCreateTrueColor(500, 280);
    gdImageCopyResampled(other, picture, 0, 0, 0, 0, 500, 280, 900, 500);
    gdImageCopyMerge(other, small, 0, 0, 0, 0, 500, 280, 40);
    take(gdImageCopyGaussianBlurred(other, 4, -1));
    take(gdImageRotateInterpolated(small, 20, 0));
    take(small), take(other);
  }
  return done();
}
