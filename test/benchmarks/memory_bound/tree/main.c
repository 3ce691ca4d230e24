#include "index.h"
#include <stdio.h>

static unsigned keyOf(unsigned number) {
  number *= 2654435761U;
  return (number ^ number >> 15) * 2246822519U;
}

int main(void) {
  enum { Entries = 250000 };
  struct entry *root = NULL;
  for (unsigned i = 0; i < Entries; ++i)
    insert(&root, keyOf(i));
  long found = 0;
  for (unsigned round = 0; round < 4; ++round)
    for (unsigned i = 0; i < Entries; ++i)
      found += find(root, keyOf(i * 7 + round)) != NULL;
  const struct entry *one = find(root, keyOf(found % Entries));
  printf("%ld %c %.0f\n", found, one->title[one->key % 96],
         one->scores[one->key % 8]);
}
