//===- Call.c - Calls a loop and survives it ------------------------------===//

#include "Call.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

int64_t LiveIntegers[MaxLiveValues];
double LiveReals[MaxLiveValues];

static sigjmp_buf Escape;
static Outcome *volatile Current;

void observe(int64_t Seen) {
  Current->Observed = Current->Observed * 1000003 + (uint64_t)Seen + 1;
}

void leave(void) {
  observe(-1);
  siglongjmp(Escape, 1);
}

void abandonCall(void) {
  Current->Signal = SIGABRT;
  siglongjmp(Escape, 1);
}

static void onSignal(int Signal, siginfo_t *Details, void *Registers) {
  (void)Registers;
  if (!Current) {
    signal(Signal, SIG_DFL);
    raise(Signal);
    return;
  }
  Current->Signal = Signal;
  Current->FaultAddress = Details->si_addr;
  siglongjmp(Escape, 1);
}

void catchSignals(void) {
  const int Signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM};
  struct sigaction Action = {.sa_flags = SA_SIGINFO | SA_NODEFER};
  Action.sa_sigaction = onSignal;
  for (size_t I = 0; I < sizeof(Signals) / sizeof(Signals[0]); ++I)
    sigaction(Signals[I], &Action, NULL);
}

void callLoop(Outcome *Result, const Loop *L, Function Copy,
              void *const *Pointers, const Value *Scalars) {
  memset(Result, 0, sizeof(*Result));
  memset(LiveIntegers, 0, sizeof(LiveIntegers));
  memset(LiveReals, 0, sizeof(LiveReals));
  Current = Result;
  errno = 0;
  if (!sigsetjmp(Escape, 0))
    L->Call(Copy, Pointers, Scalars);
  Current = NULL;
  Result->Errno = errno;
  memcpy(Result->Integers, LiveIntegers, sizeof(LiveIntegers));
  memcpy(Result->Reals, LiveReals, sizeof(LiveReals));
}

char *reservePages(char *Wanted, size_t Size) {
  void *Pages =
      mmap(Wanted, Size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Pages == MAP_FAILED) {
    perror("mmap");
    exit(2);
  }
  if (Wanted && Pages != Wanted) {
    fprintf(stderr, "mmap: the address %p is taken\n", (void *)Wanted);
    exit(2);
  }
  return Pages;
}

void protectPages(char *First, size_t Size, int Protection) {
  if (mprotect(First, Size, Protection) != 0) {
    perror("mprotect");
    exit(2);
  }
}
