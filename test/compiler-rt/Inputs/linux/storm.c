// Signals itself while its threads allocate, count, fork and load libraries.

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { Signals = 10000, Burst = 5 };

static sem_t handled;
static _Atomic int done, loads;

static void acknowledge(int signal) { sem_post(&handled); }

static void *allocate(void *unused) {
  for (unsigned i = 0; !done; ++i) {
    void *volatile block = malloc(i * 7919 % 100000);
    errno = EDOM;
    free(block);
    if (errno != EDOM)
      abort();
    if (i % 2000 == 0)
      usleep(100);
  }
  return unused;
}

static void *load(void *path) {
  for (int i = 0; !done; ++i, ++loads) {
    void *library = dlopen(path, RTLD_NOW);
    ((int (*)(int, int))dlsym(library, "work"))(2000, 10 + i % 50);
    if (i % 64 == 0) {
      int status = 0, child = fork();
      if (!child)
        _exit(raise(SIGUSR2));
      if (waitpid(child, &status, 0) != child || status)
        abort();
    }
    dlclose(library);
    usleep(100);
  }
  return NULL;
}

int main(void) {
  alarm(600); // A hang fails the test.
  sem_init(&handled, 0, 0);
  signal(SIGUSR2, acknowledge);
  pthread_t threads[5];
  char *paths[] = {"./liba.so", "./libb.so", "./liba.so", NULL, NULL};
  for (int i = 0; i < 5; ++i)
    pthread_create(&threads[i], NULL, paths[i] ? load : allocate, paths[i]);
  // Signals to one thread merge, so a burst has one for each, and all arrive.
  for (int sent = 0; sent < Signals; sent += Burst) {
    for (int i = 0; i < Burst; ++i)
      pthread_kill(threads[i], SIGUSR2);
    for (int i = 0; i < Burst; ++i)
      sem_wait(&handled);
    usleep(100);
  }
  done = 1;
  for (int i = 0; i < 5; ++i)
    pthread_join(threads[i], NULL);
  printf("%d\n", loads);
}
