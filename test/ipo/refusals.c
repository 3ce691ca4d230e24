// Each structure would be split, but for one thing.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: clang -O2 -DNATIVE -c %s -o native.o
// RUN: echo 'SECTIONS { .fast : { *(.bss.scripted*) } } INSERT AFTER .bss;' > fast.ld
// RUN: clang -ipo %checked -w %link_report %s native.o -T fast.ld -o program > report
// RUN: FileCheck %s < report
// RUN: %stock_clang -w %s native.o -o stock && ./stock > expected && ./program | diff - expected
//
// RUN: clang -ipo -w %link_report %s native.o -rdynamic | FileCheck %s --check-prefix=EXPORTED
// EXPORTED: 'control' {{.*}} reachable from a symbol that other code sees ('control')
// RUN: clang -ipo -w %link_report %s native.o -fno-bisheng-struct-split \
// RUN:   -fno-bisheng-field-reorder -fno-bisheng-array-padding | FileCheck %s --check-prefix=OFF
// OFF: 'control' {{.*}} the transformation is off
// OFF: 'rows' keeps its layout: the transformation is off
// RUN: clang -ip -w -c -opt-report-phase=ipo -fsanitize=address %s 2>&1 | grep 'a sanitizer is on'
// RUN: clang -ip -w -c -opt-report-phase=ipo -fsanitize=leak %s 2>&1 | grep 'a sanitizer is on'
// RUN: %if all-of-upstream %{ echo 'void f(void) {}' | clang -ip --target=wasm32 -xc -c - -opt-report 2>&1 \
// RUN:   | grep 'the target is not supported' %}

#ifdef NATIVE
extern int shared[];
int peek(const void *p) { return ((const int *)p)[16] + shared[16]; }
void **slot(void) {
  static void *somewhere;
  return &somewhere;
}
void *foreign(void) {
  static char bytes[64];
  return bytes;
}
#else
#include <pthread.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int peek(const void *);
void **slot(void), *foreign(void);
enum { N = 2000 };
volatile int zero;
long sum;

#define KEEP __attribute__((noinline))
#define FIELDS int hot, warm, cold[14];
#define WORK(p)                                                                \
  for (int round = 0; round < 3 + zero; ++round)                               \
    for (int i = 0; i < N; ++i)                                                \
      (p)[i].hot += i;                                                         \
  (p)[zero].cold[zero] = 2;                                                    \
  sum += (p)[zero + 1].hot + (p)[zero].cold[zero] + (p)[zero].warm;
#define CASE(name, attribute, use)                                             \
  struct name {                                                                \
    FIELDS                                                                     \
  } name[N] attribute;                                                         \
  KEEP __attribute__((constructor)) void use_##name(void) { WORK(name) use; }
#define PLAIN

// CHECK-DAG: split 'control'
CASE(control, PLAIN, sum += sizeof control / sizeof control[0])
// CHECK-DAG: 'cast' {{.*}} is cast to or from another type ({{.*}}refusals.c:[[@LINE+1]])
CASE(cast, PLAIN, sum += *(int *)cast)
// CHECK-DAG: 'united' {{.*}} holds a union or is part of one
CASE(united, PLAIN, union { struct united whole; } u)
// CHECK-DAG: 'measured' {{.*}} offsetof is applied to it
CASE(measured, PLAIN, sum += offsetof(struct measured, warm))
// CHECK-DAG: 'sized' {{.*}} the program prints its size
CASE(sized, PLAIN, printf("%zu\n", N * sizeof *sized))
// CHECK-DAG: 'shared' {{.*}} a symbol that other code sees ('shared')
CASE(shared, PLAIN, )
// CHECK-DAG: 'placed' {{.*}} data in a named section
CASE(placed, __attribute__((section("mine"))), )
// CHECK-DAG: 'scripted' {{.*}} a linker script names it (fast.ld)
CASE(scripted, PLAIN, )
// CHECK-DAG: 'assembled' {{.*}} assembly code can reach it
CASE(assembled, PLAIN, __asm__ volatile("" ::"r"(assembled) : "memory"))
// CHECK-DAG: 'passed' {{.*}} a function whose code is not seen ('peek',
CASE(passed, PLAIN, sum += peek(passed))
// CHECK-DAG: 'written' {{.*}} a library function reads or writes its bytes ('fwrite',
CASE(written, PLAIN, fwrite(written, sizeof *written, 2, stdout))
// CHECK-DAG: 'numbered' {{.*}} its address is used as a number
CASE(numbered, PLAIN, sum += (uintptr_t)&numbered[zero] % 3 > 5 + zero)
// CHECK-DAG: 'stored' {{.*}} stored in memory that other code can reach
CASE(stored, PLAIN, *slot() = stored)
// CHECK-DAG: 'polled' {{.*}} a volatile or atomic access
CASE(polled, PLAIN, sum += *(volatile int *)&polled[zero].warm)
// CHECK-DAG: 'atomic' {{.*}} a volatile or atomic access
CASE(atomic, PLAIN, __atomic_fetch_add(&atomic[zero].warm, 1, __ATOMIC_RELAXED))
// CHECK-DAG: 'bytes' {{.*}} may walk from one field or row into the next
// NOLINTNEXTLINE(bugprone-casting-through-void)
CASE(bytes, PLAIN, sum += ((char *)(void *)bytes)[64 + zero])
// CHECK-DAG: 'overrun' {{.*}} may walk from one field or row into the next ({{.*}}refusals.c
CASE(overrun, PLAIN, int *p = overrun[zero].cold;
     for (int k = 0; k < 20 + zero; ++k) sum += *p++)
static KEEP int before(int *a, int *b) { return a < b; }
// CHECK-DAG: 'compared' {{.*}} different parts are compared or subtracted
CASE(compared, PLAIN, sum += before(&compared[zero].warm, &compared[zero].hot))
// CHECK-DAG: 'cleared' {{.*}} need not be whole elements
CASE(cleared, PLAIN, memset(cleared, 0, 70 + zero))

static KEEP int last(int count, ...) {
  va_list list;
  va_start(list, count);
  int *p = va_arg(list, int *);
  va_end(list);
  return *p;
}
// CHECK-DAG: 'listed' {{.*}} passed to a variadic function
CASE(listed, PLAIN, sum += last(1, &listed[1].hot))

static void *held[2];
// CHECK-DAG: 'spelled' {{.*}} read or copied as other data
CASE(spelled, PLAIN, held[zero] = spelled; sum += ((char *)held)[zero] & 1)

static int *parts[2];
// CHECK-DAG: 'mixed' {{.*}} now to one part of it and now to something else
CASE(mixed, PLAIN, parts[zero] = &mixed[1].hot;
     parts[zero + 1] = &mixed[1].warm; sum += *parts[zero])

// CHECK-DAG: 'pinned' {{.*}} marked as used
struct pinned {
  FIELDS
};
static struct pinned pinned[N] __attribute__((used));
// CHECK-DAG: 'packed' {{.*}} an attribute or a pragma sets its alignment
struct __attribute__((packed)) packed {
  FIELDS
} packed[N];
// CHECK-DAG: 'flexible' {{.*}} ends in a flexible array
struct flexible {
  FIELDS char tail[];
};
// CHECK-DAG: 'preset' {{.*}} initial value cannot be rearranged
struct preset {
  FIELDS
} preset[N] = {{1}}, blank[10 * N];
// CHECK-DAG: 'giant' {{.*}} one element is larger than the cache
struct giant {
  FIELDS char bulk[1 << 26];
};
static KEEP struct giant *newGiant(void) {
  return calloc(1, sizeof(struct giant));
}
// CHECK-DAG: 'ragged' {{.*}} not a plain one of whole elements
struct ragged {
  FIELDS
};
// CHECK-DAG: 'stranger' {{.*}} may come from code that is not seen
struct stranger {
  FIELDS
};
// CHECK-DAG: 'alone' {{.*}} no array or node of its own
struct alone {
  FIELDS
};
// CHECK-DAG: 'tiny' {{.*}} fits the cache as it is
struct tiny {
  FIELDS
} tiny[20];
// CHECK-DAG: 'dense' {{.*}} no other layout is estimated to be faster
struct dense {
  long x, y;
} dense[4 * N];
// CHECK-DAG: 'counter' {{.*}} several threads may write neighbouring elements
struct counter {
  FIELDS
} *counters;
// CHECK-DAG: 'crowded' {{.*}} mix with too many others
struct crowded {
  FIELDS
};
#define FOUR(x) x, x, x, x

static void *count(void *thread) {
  WORK(counters)
  return thread;
}

// CHECK-DAG: padded each row of 'rows'
// CHECK-DAG: 'flat' keeps its layout: a pointer may walk from one field or row into the next
// CHECK-DAG: 'lengthwise' keeps its layout: no other layout is estimated to be faster
int rows[64][1024], flat[64][1024], lengthwise[64][1024];

static KEEP void walkRows(void) {
  for (int column = 0; column < 1024; ++column)
    for (int row = 0; row < 64; ++row)
      sum += (rows[row][column] += row) + (flat[row][column] += column);
  for (int k = 0; k < 3000; ++k)
    sum += (&flat[0][0])[k];
  for (int row = 0; row < 64; ++row)
    for (int column = 0; column < 1024; ++column)
      sum += lengthwise[row][column] += column;
}

int main(void) {
  struct flexible *flexible = calloc(N, sizeof *flexible);
  struct ragged *ragged = calloc(N * sizeof *ragged + 5, 1);
  struct alone *alone = calloc(1, sizeof *alone);
  struct stranger *stranger = foreign();
  struct crowded *crowd[] = {FOUR(FOUR(FOUR(calloc(N, sizeof **crowd))))};
  WORK(pinned)
  WORK(packed)
  WORK(flexible)
  WORK(zero ? blank : preset)
  sum += newGiant()->cold[zero]++ + newGiant()->bulk[zero]++;
  WORK(ragged)
  WORK(crowd[zero])
  sum += stranger->warm + alone->cold[zero]++ + alone->cold[zero + 1] +
         alone->warm + tiny[zero].hot++;
  for (int i = 0; i < N; ++i)
    sum += dense[zero + i * i % N].x++ + dense[zero + i * i % N].y++;
  pthread_t thread;
  counters = calloc(N + zero, sizeof *counters);
  pthread_create(&thread, NULL, count, NULL);
  pthread_join(thread, NULL);
  walkRows();
  printf("%ld\n", sum);
}
#endif
