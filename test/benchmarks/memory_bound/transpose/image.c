#include "image.h"
#include <stdlib.h>

Row *newImage(int seed) {
  Row *image = malloc(Side * sizeof(Row));
  for (int y = 0; y < Side; ++y)
    for (int x = 0; x < Side; ++x)
      image[y][x] = (float)((y * 7 + x * seed) % 256);
  return image;
}

void rotate(Row *to, Row *from, int side) {
  for (int y = 0; y < side; ++y)
    for (int x = 0; x < side; ++x)
      to[y][x] = from[side - 1 - x][y];
}
