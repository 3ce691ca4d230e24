// Runs the destructors of thread_local objects. libc++abi's own way needs the
// SDK's emulated TLS, which frees a thread's storage later than Debian's does.
#include <pthread.h>
#include <stdlib.h>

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

int atThreadExit(void (*Run)(void *), void *Object,
                 void *Library) __asm__("__cxa_thread_atexit_impl");

int atThreadExit(void (*Run)(void *), void *Object, void *Library) {
  (void)Library;
  struct Destructor *D = malloc(sizeof *D);
  if (!D)
    return -1;
  *D = (struct Destructor){Run, Object, pthread_getspecific(Destructors)};
  return pthread_setspecific(Destructors, D);
}
