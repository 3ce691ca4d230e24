// A library whose counts a test can choose.

#include <signal.h>
#include <string.h>

#define TARGET(n)                                                              \
  int target##n(void) { return n; }
#define NAME(n) target##n,
#define TEN(X, n)                                                              \
  X(n##0)                                                                      \
  X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define ALL(X) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5)

ALL(TARGET)
static int (*const targets[])(void) = {ALL(NAME)};
static char from[64], to[64];
char *volatile copy = to;

// Calls target<number>, and copies number % 8 bytes.
__attribute__((noinline)) int one_step(int number) {
  memcpy(copy, from, number % 8);
  return targets[number - 10]();
}

int work(int times, int number) {
  int sum = 0;
  for (int i = 0; i < times; ++i)
    sum += one_step(number);
  return sum;
}

static int handled;
static void count(int signal) { handled += signal == SIGUSR2; }

int handle(int use_signal, int flags) {
  struct sigaction action = {.sa_handler = count, .sa_flags = flags}, old;
  if (use_signal)
    return signal(SIGUSR2, count) == SIG_DFL;
  return !sigaction(SIGUSR2, &action, &old) && old.sa_handler == SIG_DFL;
}

int times_handled(void) { return handled; }

void __llvm_profile_reset_counters(void);
void __llvm_profile_set_filename(const char *);

int reset(void) {
  __llvm_profile_reset_counters();
  return 0;
}

int move(void) {
  __llvm_profile_set_filename("moved/scene.profraw");
  return 0;
}
