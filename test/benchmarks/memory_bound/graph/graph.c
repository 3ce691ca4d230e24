#include "graph.h"
#include <stdlib.h>
#include <string.h>

struct page *pages;
unsigned pageCount;
static unsigned capacity;

void addPage(unsigned link) {
  if (pageCount == capacity) {
    capacity = capacity ? 2 * capacity : 16;
    struct page *grown = realloc(pages, capacity * sizeof *pages);
    if (!grown)
      abort();
    pages = grown;
  }
  struct page *page = &pages[pageCount++];
  memset(page, 0, sizeof *page);
  strcpy(page->url, "index.html");
  page->size = link % 5000;
  page->link = link;
}

unsigned surf(unsigned from, int clicks) {
  while (clicks--) {
    ++pages[from].visits;
    from = pages[from].link;
  }
  return from;
}
