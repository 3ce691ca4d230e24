// Subscripts and strings go on past their member, and pointers far outside their
// array. Each finds what the declared layout has there.
//
// RUN: %stock_clang -w %s -o %t.stock && %t.stock > %t.expected
// RUN: clang -ipo %checked -w %link_report %s -o %t \
// RUN:   | FileCheck %s --check-prefixes=CHECK,COSTS
// RUN: %t | diff - %t.expected
// RUN: clang -ipo %checked -w %link_report %s -o %t \
// RUN:   -Wl,-mllvm,-bisheng-ignore-layout-costs \
// RUN:   | FileCheck %s --check-prefixes=CHECK,LEGAL
// RUN: %t | diff - %t.expected

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 2000 };
static volatile int zero;

#define KEEP __attribute__((noinline))
#define CASE(name) KEEP __attribute__((constructor)) void name(void)
#define WORK(p, first, last)                                                   \
  long sum = 0;                                                                \
  for (int round = 0; round < 3 + zero; ++round)                               \
    for (long i = first; i < last; ++i)                                        \
      sum += (p)[i].hot += i;                                                  \
  printf("%ld\n", sum)

// A hot subscript that is not proved would cost more than the layout gains.
// COSTS-DAG: 'body' {{.*}} keeps its layout
// LEGAL-DAG: split 'body'
struct body {
  double position[3], velocity[3];
  long hot;
} body[N];
CASE(intoNextMember) {
  for (int i = 0, count = 6 + zero; i < N; ++i)
    for (int j = 0; j < count; ++j)
      body[i].position[j] = i + j;
  WORK(body, 0, N);
  printf("%g\n", body[zero + 1].velocity[zero + 1]);
}

// A rare one is guarded. It reads across fields, and fields that no other code
// reads, in other elements too.
// CHECK-DAG: split 'guarded' {{.*}} dropped unread unused
struct guarded {
  char low, high;
  short hot;
  int unread;
  long words[2], unused[5];
} guarded[N];
CASE(acrossFields) {
  for (int i = 0; i < N; ++i)
    guarded[i].low = 1, guarded[i].high = 2, guarded[i].unread = i;
  WORK(guarded, 0, N);
  printf("%lx %lx %lx %lx\n", guarded[5].words[zero - 1],
         guarded[5].words[zero + 7], guarded[5].words[zero - 9],
         guarded[5].words[zero + 3]);
}

// A pointer is read through the array before it, in data that does not change.
struct leaf {
  long hot, cold[7];
} leaf[N], spare[N];
struct holder {
  struct leaf *near[2], *far;
};
KEEP long coldOf(struct holder *h, int i) { return h->near[i]->cold[1]; }
CASE(pointerPastMember) {
  struct holder *h = malloc(sizeof *h);
  h->near[0] = h->near[1] = spare;
  h->far = &leaf[zero + 4];
  leaf[zero + 4].cold[1] = 77;
  WORK(leaf, 0, N);
  printf("%ld\n", coldOf(h, zero + 2));
}

// A string function is given a whole record, and its limit says how much of it.
// CHECK-DAG: split 'person' {{.*}} {last, first: 16}
struct person {
  char last[8], first[8];
  long hot, pay;
} person[N];
CASE(wholeRecord) {
  int same = 0;
  for (int i = 0; i < N; ++i) {
    memcpy(person[i].last, "Smith   ", 8);
    memcpy(person[i].first, i % 2 ? "Ann     " : "Bob     ", 8);
  }
  WORK(person, 0, N);
  for (int i = 0; i < N; ++i)
    same += !strncmp((void *)&person[i], (void *)&person[zero], 16);
  printf("%d\n", same);
}

// A full array has its terminator in the next member.
// CHECK-DAG: 'ticket' {{.*}} a string in it is not proved to end within its array
// CHECK-DAG: 'walked' {{.*}} may walk from one field or row into the next
#define FULL(name, length)                                                     \
  struct name {                                                                \
    char code[8], suffix[8];                                                   \
    long hot, cold[5];                                                         \
  } name[N];                                                                   \
  CASE(full_##name) {                                                          \
    memcpy(name[zero].code, "ABCDEFGH", 8);                                    \
    strcpy(name[zero].suffix, "-12");                                          \
    WORK(name, 0, N);                                                          \
    printf("%zu\n", length(name[zero].code));                                  \
  }
static size_t digest(const char *c) {
  size_t sum = 0;
  while (*c)
    sum = sum * 31 + *c++;
  return sum;
}
FULL(ticket, strlen)
FULL(walked, digest)

// These are proved to fit, and so to end.
// CHECK-DAG: split 'labelled'
struct labelled {
  char name[16], kind[8], note[8];
  long hot, cold[4];
} labelled[N];
CASE(provedStrings) {
  struct labelled *p = &labelled[zero];
  sprintf(p->name, "item%d", zero);
  strncpy(p->kind, p->name, sizeof p->kind - 1);
  strcpy(p->note, p->kind);
  WORK(labelled, 0, N);
  printf("%s %zu %zu\n", p->name, strlen(p->kind), digest(p->note));
}

// An arena gives each record as many more as its last member needs.
// CHECK-DAG: 'symbol' {{.*}} a string in it is not proved to end within its array
struct symbol {
  long hot, value;
  char name[8];
};
CASE(arena) {
  struct symbol *symbols = calloc(3 * N, sizeof *symbols);
  char text[40];
  for (int i = N; i < 3 * N; i += 2) {
    sprintf(text, "a_rather_long_identifier_%d", i);
    strcpy(symbols[i].name, text);
  }
  WORK(symbols, 0, N);
  printf("%s %s\n", symbols[N + zero].name, symbols[N + 2].name);
}

// A pointer in memory is moved so that its array starts at a far index.
// LEGAL-DAG: split 'day'
struct day {
  long hot, rain, wind[4];
};
struct series {
  struct day *days;
  long first;
};
KEEP void rebase(struct series *s) { s->days -= s->first; }
KEEP void use(struct series *s) {
  s->days[s->first + 1].rain = 5;
  WORK(s->days, s->first, s->first + N);
  printf("%ld\n", s->days[s->first + 1 + zero].rain);
}
CASE(lowerBound) {
  for (long first = -2450000; first < 3000000; first += 2450000 + zero) {
    struct series s = {calloc(N, sizeof(struct day)), first};
    rebase(&s);
    use(&s);
  }
}

// The distance that realloc moved a block is kept as a number of elements.
// CHECK-DAG: 'pair' {{.*}} compared or subtracted
struct pair {
  int hot, second, third, unread;
};
static volatile long moved;
CASE(distanceMoved) {
  struct pair *old = calloc(N, sizeof *old), *current = old + 9 + zero;
  void *volatile blocker = malloc(1);
  current->second = 3, current->third = 4;
  struct pair *grown = realloc(old, (3 + zero) * N * sizeof *old);
  moved = grown - old;
  current += moved;
  WORK(grown, 0, N);
  printf("%d %d\n", current->second, current->third);
}

int main(void) { return 0; }
