// Programs at the edge of what a new layout has to keep right.
//
// RUN: %stock_clang -w %s -o %t.stock && %t.stock > %t.expected
// RUN: clang -ipo -g %checked -w %link_report %s -o %t | FileCheck %s
// RUN: %t | diff - %t.expected
// RUN: llvm-dwarfdump --name=cursor --show-children %t \
// RUN:   | FileCheck %s --check-prefix=DEBUG --implicit-check-not=DW_TAG_member

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 2000, Rows = 64, Width = 1024 };
static volatile int zero;

#define KEEP __attribute__((noinline))
#define CASE(name) KEEP __attribute__((constructor)) void name(void)
#define STRUCTURE(name)                                                        \
  struct name {                                                                \
    double cold[5];                                                            \
    int key, value;                                                            \
  }
#define WORK(p, first, last)                                                   \
  long sum = 0;                                                                \
  for (int i = first; i < last; ++i)                                           \
    (p)[i].key = i, (p)[i].value = 2 * i;                                      \
  for (int round = 0; round < 3 + zero; ++round)                               \
    for (int i = first; i < last; ++i)                                         \
      sum += (p)[i].key++;                                                     \
  printf("%ld\n", sum)

// The address of a field may be null.
// CHECK-DAG: split 'optional'
STRUCTURE(optional) optional[N];
KEEP int *valueOf(int i) { return i < 0 ? NULL : &optional[i].value; }
KEEP int orElse(const int *p) { return p ? *p : -1; }
CASE(nullField) {
  int local = 4 + zero;
  WORK(optional, 0, N);
  printf("%d %d %d\n", orElse(valueOf(5 + zero)), orElse(&local),
         orElse(valueOf(zero - 1)));
}

// container_of leads from an inner array to a pointer beside it.
// CHECK-DAG: split 'owned'
STRUCTURE(owned) owned[N];
struct owner {
  struct owned *item;
  void *links[4];
};
KEEP void **linkOf(struct owner *o, int i) { return &o->links[i]; }
KEEP int valueAt(void **link, int i) {
  char *start = (char *)(link - i) - offsetof(struct owner, links);
  return ((struct owner *)start)->item->value;
}
CASE(containerOf) {
  struct owner *o = calloc(1, sizeof *o);
  o->item = &owned[7 + zero];
  WORK(owned, 0, N);
  printf("%d\n", valueAt(linkOf(o, 2 + zero), 2 + zero));
}

// A pointer follows its block by the distance that realloc moved it.
// CHECK-DAG: split 'moved'
STRUCTURE(moved) * moved, *current;
KEEP void grow(int n) {
  struct moved *old = moved;
  moved = realloc(moved, n * sizeof *moved);
  current = (void *)current + ((void *)moved - (void *)old);
  current->value += 3;
}
KEEP void rebase(void) {
  moved = malloc(100 * sizeof *moved);
  current = moved + 50;
  WORK(moved, 0, 100);
  for (int n = 1000; n < 100000; n *= 3)
    grow(n + zero);
  printf("%d %d\n", moved[50].value, current->value);
}

// An array starts at an index far from zero.
// CHECK-DAG: reordered 'year'
STRUCTURE(year);
KEEP struct year *range(int first, int last) {
  struct year *block = malloc((last - first) * sizeof *block);
  return block - first;
}
KEEP void useYears(int first, int last) {
  struct year *years = range(first, last);
  WORK(years, first, last);
  printf("%d\n", years[first + zero].value);
  free(years + first);
}
CASE(shifted) {
  useYears(1900 + zero, 1950);
  useYears(2000, 2010 + zero);
}

// One function is both constructor and destructor, and so runs twice.
// CHECK-DAG: reordered 'twice'
STRUCTURE(twice) * earlier;
__attribute__((constructor, destructor)) static void bothEnds(void) {
  struct twice *now = malloc((N + zero) * sizeof *now);
  WORK(now, 0, N);
  now[3].value += earlier ? earlier[zero + 9].value : 1;
  printf("%d\n", (earlier ? earlier : now)[zero + 3].value);
  earlier = now;
}

// Subscripts leave their rows, by bounds that only the run knows.
// CHECK-DAG: padded each row of 'grid'
int grid[Rows][Width];
KEEP long along(int row, int first, int last) {
  long sum = 0;
  for (int k = first; k < last; ++k)
    sum += (long)grid[row][k] * (k & 7);
  return sum;
}
CASE(overruns) {
  int n = Width + zero;
  long sum = 0;
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < Rows; ++i)
      grid[i][j] = i + j + 1;
  for (int i = 1; i < Rows - 1; ++i)
    for (int j = 0; j < n; ++j)
      sum += grid[i][j - 1] + grid[i][j + 1];
  for (int i = 9; i < 12 + zero; ++i)
    for (int j = 0; j < n + 7 * (i - 10); ++j)
      grid[i][j] = 0;
  printf("%ld %ld %ld %ld\n", sum, along(zero, 0, 20 * n), along(3, -n, 5),
         along(4, 0, n));
}

// Rows of characters are one string.
// CHECK-DAG: 'screen' keeps its layout: a library function reads or writes
char screen[256][256];
CASE(oneString) {
  for (int j = 0; j < 256; ++j)
    for (int i = 0; i < 9 + zero; ++i)
      screen[i][j] = 'x';
  printf("%zu\n", strlen(screen[zero + 1]));
}

// The debugger is not shown a member that holds the address of a moved field.
// DEBUG:      DW_TAG_member
// DEBUG-NEXT:   DW_AT_name ("steps")
STRUCTURE(pointed) pointed[N];
struct cursor {
  int *best;
  long steps;
};
KEEP void advance(struct cursor *c) { c->steps += *c->best; }
KEEP void aim(struct cursor *c) { c->best = &pointed[c->steps].value; }
CASE(heldField) {
  struct cursor *c = calloc(1 + zero, sizeof *c);
  WORK(pointed, 0, N);
  c->steps = 3;
  aim(c);
  advance(c);
  printf("%ld\n", c->steps);
}

// realloc(NULL, size) starts a second array while the first is still in use.
// CHECK-DAG: reordered 'restarted'
STRUCTURE(restarted) * restarted;
KEEP void resize(int n) {
  // NOLINTNEXTLINE(bugprone-suspicious-realloc-usage)
  restarted = realloc(restarted, n * sizeof *restarted);
}
KEEP void restart(void) {
  resize(N + zero);
  struct restarted *first = restarted;
  WORK(first, 0, N);
  restarted = NULL;
  resize(2 * N + zero);
  restarted[zero + 5].value = 1;
  printf("%d %d\n", first[zero + 5].value, restarted[5].value);
}

// The address of a field outlives a realloc that fails.
// CHECK-DAG: reordered 'outlived'
STRUCTURE(outlived) * outlived;
KEEP int enlarge(size_t n) {
  struct outlived *grown = realloc(outlived, n * sizeof *grown);
  if (!grown)
    return 0;
  outlived = grown;
  return 1;
}
KEEP int afterFailure(const int *field) {
  return enlarge(((size_t)1 << 50) + zero) + *field;
}
KEEP void outlive(void) {
  int local = zero;
  enlarge(N + zero);
  WORK(outlived, 0, N);
  printf("%d %d\n", afterFailure(&outlived[9].value), afterFailure(&local));
}

int main(void) {
  rebase();
  restart();
  outlive();
}
