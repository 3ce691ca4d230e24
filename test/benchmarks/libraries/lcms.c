// Converts a picture to a wider gamut, and to Lab.
// Headers: liblcms2-dev

#include "inputs.h"
#include "lcms2.h"
int main(int argc, char **argv) {
  size_t n;
  char *rgba = load(argv[2], &n), *out = calloc(n, 2);
  cmsCIExyY white = {.3127, .329, 1};
  cmsCIExyYTRIPLE p3 = {{.68, .32, 1}, {.265, .69, 1}, {.15, .06, 1}};
  cmsToneCurve *g = cmsBuildGamma(0, 2.2), *gs[3] = {g, g, g};
  cmsHPROFILE srgb = cmsCreate_sRGBProfile();
  cmsHTRANSFORM wide = cmsCreateTransform(srgb, TYPE_RGBA_8,
                                          cmsCreateRGBProfile(&white, &p3, gs),
                                          TYPE_RGBA_8, 0, 0);
  cmsHTRANSFORM lab = cmsCreateTransform(
      srgb, TYPE_RGBA_8, cmsCreateLab4Profile(0), TYPE_Lab_16, 0, 0);
  REPEAT(2)
  cmsDoTransform(wide, rgba, out, n / 4), mix(out, n),
      cmsDoTransform(lab, rgba, out, n / 4), mix(out, n);
  return done();
}
