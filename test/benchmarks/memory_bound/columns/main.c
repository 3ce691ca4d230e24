#include "table.h"
#include <stdio.h>

int main(void) {
  fill();
  unsigned hash = 0;
  for (int query = 0; query < 100 * Columns; ++query)
    hash = hashColumn((query + (int)(hash & 1)) % Columns, hash);
  printf("%u\n", hash);
}
