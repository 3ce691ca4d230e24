#include "image.h"
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  Row *a = newImage(3), *b = newImage(5);
  for (int turn = 0; turn < 51; ++turn) {
    rotate(b, a, Side + 1 - argc);
    rotate(a, b, Side + 1 - argc);
  }
  double sum = 0;
  for (int i = 0; i < Side; ++i)
    sum += a[i][i * 5 % Side] * (float)i;
  printf("%.0f\n", sum);
  free(a);
  free(b);
}
