#include "table.h"

int table[Rows][Columns];

void fill(void) {
  for (int row = 0; row < Rows; ++row)
    for (int column = 0; column < Columns; ++column)
      table[row][column] = (row * 31 + column * 17) % 1009;
}

unsigned hashColumn(int column, unsigned seed) {
  for (int row = 0; row < Rows; ++row)
    seed += table[row][column] ^ row;
  return seed;
}
