// Obeys the commands on its input, and answers each with a number.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *libraries[26];
static volatile int handled;
static struct sigaction replaced;

// As on a phone, where an app may not make code.
int mprotect(void *start, size_t size, int rights) {
  if ((rights & PROT_EXEC) && getenv("NO_NEW_CODE"))
    return errno = EACCES, -1;
  return syscall(SYS_mprotect, start, size, rights);
}

static void count(int signal, siginfo_t *info, void *context) {
  handled += info->si_signo == SIGUSR2;
  if (replaced.sa_flags & SA_SIGINFO)
    replaced.sa_sigaction(signal, info, context);
}

static int fork_and_wait(void) {
  int status = 0, child = fork();
  if (child)
    waitpid(child, &status, 0);
  return child ? status : getpid();
}

static int obey(const char *command, char name, int first, int second) {
  char path[16];
  sprintf(path, "./lib%c.so", name);
  void **library = &libraries[name - 'a'];
  struct sigaction action = {.sa_sigaction = count,
                             .sa_flags = SA_SIGINFO | SA_RESTART};
  if (!strcmp(command, "open"))
    return !(*library = dlopen(path, RTLD_NOW));
  if (!strcmp(command, "close"))
    return dlclose(*library);
  if (!strcmp(command, "loaded"))
    return !!dlopen(path, RTLD_NOW | RTLD_NOLOAD);
  if (!strcmp(command, "fork"))
    return fork_and_wait();
  if (!strcmp(command, "handler"))
    return sigaction(SIGUSR2, &action, &replaced);
  if (!strcmp(command, "handled"))
    return handled;
  if (!strcmp(command, "pid"))
    return getpid();
  if (!strcmp(command, "exit"))
    exit(0);
  return ((int (*)(int, int))dlsym(*library, command))(first, second);
}

int main(void) {
  for (;;) {
    // A test sends its signals while this waits.
    char line[64] = {0}, command[32], name = 'a';
    errno = EDOM;
    ssize_t length = read(0, line, sizeof line - 1);
    if (length <= 0 || errno != EDOM)
      return length ? errno + 100 : 0;
    int first = 0, second = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    sscanf(line, "%31s %c %d %d", command, &name, &first, &second);
    printf("%d\n", obey(command, name, first, second));
    fflush(stdout);
  }
}
