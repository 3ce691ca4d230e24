// Frames of video for the drivers: a window that moves over the picture.
enum {
  FrameWidth = 640,
  FrameHeight = 352,
  FrameLuma = FrameWidth * FrameHeight
};
static void makeFrame(const char *rgba, int number, unsigned char *yuv) {
  for (int y = 0; y < FrameHeight; y++)
    for (int x = 0; x < FrameWidth; x++) {
      int shift = number % 60 * (y < FrameHeight / 2 ? 5 : 2);
      const char *pixel = rgba + 4L * ((y + number % 60) * 1280 + x + shift);
      int chroma = FrameLuma + y / 2 * FrameWidth / 2 + x / 2;
      yuv[y * FrameWidth + x] = pixel[0];
      yuv[chroma] = pixel[1];
      yuv[chroma + FrameLuma / 4] = pixel[2];
    }
}
