// An array that grows by realloc, and is then read at random.
struct page {
  char url[72];
  long size, fetched, status, hash, depth, language;
  unsigned link;
  unsigned visits;
};

extern struct page *pages;
extern unsigned pageCount;
void addPage(unsigned link);
unsigned surf(unsigned from, int clicks);
