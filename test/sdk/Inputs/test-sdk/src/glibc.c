// What Debian's libc++ and libunwind, built for glibc, miss in musl.
// The names get a prefix, so that they hide no other library's need for glibc.
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int vasprintf(char **, const char *, va_list);

// Declares a function that the linker knows as Symbol, and opens its
// definition.
#define DEFINE(Symbol, Declarator)                                             \
  Declarator __asm__("glibc." Symbol);                                         \
  Declarator

DEFINE("__vfprintf_chk",
       int printList(FILE *File, int, const char *Format, va_list Args)) {
  return vfprintf(File, Format, Args);
}

DEFINE("__fprintf_chk", int print(FILE *File, int, const char *Format, ...)) {
  va_list Args;
  va_start(Args, Format);
  int Length = vfprintf(File, Format, Args);
  va_end(Args);
  return Length;
}

DEFINE("__vasprintf_chk",
       int printToHeap(char **Out, int, const char *Format, va_list Args)) {
  return vasprintf(Out, Format, Args);
}

DEFINE("__vsnprintf_chk", int printToBuffer(char *Out, size_t Size, int, size_t,
                                            const char *Format, va_list Args)) {
  return vsnprintf(Out, Size, Format, Args);
}

DEFINE("strtoll_l",
       long long parseSigned(const char *Text, char **End, int Base, void *)) {
  return strtoll(Text, End, Base);
}

DEFINE("strtoull_l",
       unsigned long long parseUnsigned(const char *Text, char **End, int Base,
                                        void *)) {
  return strtoull(Text, End, Base);
}

struct Destructor {
  void (*Run)(void *);
  void *Object;
  struct Destructor *Next;
};
static pthread_key_t Destructors;

static void runDestructors(void *List) {
  for (struct Destructor *D = List, *Next; D; D = Next) {
    D->Run(D->Object);
    Next = D->Next;
    free(D);
  }
}

// An early key, so that the destructors run before emulated TLS is freed.
__attribute__((constructor)) static void createKey(void) {
  pthread_key_create(&Destructors, runDestructors);
}

DEFINE("__cxa_thread_atexit_impl",
       int atThreadExit(void (*Run)(void *), void *Object, void *)) {
  struct Destructor *D = malloc(sizeof *D);
  if (!D)
    return -1;
  *D = (struct Destructor){Run, Object, pthread_getspecific(Destructors)};
  return pthread_setspecific(Destructors, D);
}

#ifdef __arm__
// Debian's soft-float port is ARMv5, which has no atomic instructions.
#define ATOMICS(Size, T)                                                       \
  DEFINE("__atomic_load_" #Size, T load##Size(volatile void *P)) {             \
    return __atomic_load_n((volatile T *)P, __ATOMIC_SEQ_CST);                 \
  }                                                                            \
  UPDATE("__atomic_store_" #Size, store##Size, T, __atomic_exchange_n)         \
  UPDATE("__atomic_exchange_" #Size, exchange##Size, T, __atomic_exchange_n)   \
  UPDATE("__atomic_fetch_add_" #Size, add##Size, T, __atomic_fetch_add)        \
  UPDATE("__atomic_fetch_sub_" #Size, subtract##Size, T, __atomic_fetch_sub)   \
  DEFINE("__atomic_compare_exchange_" #Size,                                   \
         _Bool compareExchange##Size(void *P, void *Old, T New)) {             \
    return __atomic_compare_exchange_n((T *)P, (T *)Old, New, 0,               \
                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);    \
  }
#define UPDATE(Symbol, Name, T, Builtin)                                       \
  DEFINE(Symbol, T Name(void *P, T Value)) {                                   \
    return Builtin((T *)P, Value, __ATOMIC_SEQ_CST);                           \
  }
ATOMICS(1, uint8_t)
ATOMICS(4, uint32_t)
#endif
