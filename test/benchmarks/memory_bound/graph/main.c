#include "graph.h"
#include <stdio.h>

int main(void) {
  enum { Pages = 1 << 19 };
  for (unsigned i = 0; i < Pages; ++i)
    addPage((i * 1664525U + 1013904223U) % Pages);
  unsigned at = 0;
  for (int session = 0; session < 100; ++session)
    at = surf(at + session % 2, 60000);
  printf("%u %s %ld\n", pages[at].visits, pages[at].url, pages[at].size);
}
