// Prepares a picture for text recognition: scales, blurs, sharpens, turns and thresholds it.
// Headers: libleptonica-dev

#include "allheaders.h"
#include "inputs.h"
static void take(PIX *pix) {
  mix(pixGetData(pix), 4L * pixGetWpl(pix) * pixGetHeight(pix));
  pixDestroy(&pix);
}
int main(int argc, char **argv) {
  size_t n;
  PIX *colour = pixCreate(1280, 720, 32);
  memcpy(pixGetData(colour), load(argv[2], &n), 1280L * 720 * 4);
  REPEAT(1) {
    PIX *gray = pixConvertRGBToLuminance(colour),
        *binary = pixThresholdToBinary(gray, 130);
    take(pixScale(colour, .8F, .8F));
    take(pixScaleAreaMap(gray, .4F, .4F));
    take(pixBlockconv(gray, 3, 3));
    take(pixUnsharpMasking(gray, 2, .4F));
    take(pixRotateAM(gray, .1F, L_BRING_IN_WHITE));
    take(pixDilateGray(gray, 5, 5));
    take(pixSobelEdgeFilter(gray, L_ALL_EDGES));
    take(pixCloseBrick(0, binary, 7, 7));
    take(binary), take(gray);
  }
  return done();
}
