// A mesh for the drivers: a square of hills, as high as the picture is bright.
#include <vector>
struct Terrain {
  std::vector<float> points;
  std::vector<int> corners;
  Terrain(const char *rgba, int side) {
    for (int y = 0; y < side; y++)
      for (int x = 0; x < side; x++) {
        float height = (unsigned char)rgba[4L * (y * 1280 + x)] / 24.F;
        points.insert(points.end(), {(float)x, height, (float)y});
        if (int at = y * side + x; x && y)
          corners.insert(corners.end(), {at, at - side, at - 1, at - 1,
                                         at - side, at - side - 1});
      }
  }
};
