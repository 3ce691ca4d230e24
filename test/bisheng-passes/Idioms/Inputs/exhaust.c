// Compares two builds of the functions in Cases on all 2^32 inputs.
//
//   reference FILE [EMULATOR...] TESTED
//
// The reference writes the inputs and compares the outputs, in the file that both
// map. So an emulator runs nothing but the function under test.

#include "hashes.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { Count = 1 << 16 };

static struct {
  uint64_t Output[Count];
  uint32_t Words[Count];
  uint16_t Halves[2 * Count];
} *Shared;

struct Request {
  uint32_t Case, Block;
};

/// One input of 32 bits takes the values of the block. Of two inputs of 16, the
/// second is the first plus the block's number.
static void run(struct Request R, void *Output) {
  const struct Case *C = &Cases[R.Case];
  C->Function(Output, C->SecondBytes ? (void *)Shared->Halves : Shared->Words,
              Shared->Halves + R.Block, 0, Count);
}

static void serve(void) {
  for (struct Request R; read(0, &R, sizeof R) == sizeof R;) {
    run(R, Shared->Output);
    if (write(1, "", 1) != 1)
      err(1, "cannot reply");
  }
}

/// Returns how many blocks are equal before one differs.
static uint32_t compare(uint32_t Case, int Requests, int Replies) {
  static uint64_t Expected[Count];
  const struct Case *C = &Cases[Case];
  struct Request R = {Case, 0};
  for (char Done; R.Block < Count; R.Block++) {
    if (!C->SecondBytes)
      for (uint32_t I = 0; I < Count; I++)
        Shared->Words[I] = R.Block * Count + I;
    if (write(Requests, &R, sizeof R) != sizeof R ||
        read(Replies, &Done, 1) != 1)
      errx(1, "the tested program ended in %s", C->Name);
    run(R, Expected);
    if (memcmp(Expected, Shared->Output,
               (C->IsTotal ? 1 : Count) * C->ResultBytes) != 0)
      break;
  }
  return R.Block;
}

int main(int Arguments, char **Words) {
  const char *Path = Arguments > 1 ? Words[1] : getenv("SHARED_FILE");
  int File = open(Path, O_RDWR | O_CREAT, 0600);
  if (File < 0 || ftruncate(File, sizeof *Shared) ||
      (Shared = mmap(0, sizeof *Shared, PROT_READ | PROT_WRITE, MAP_SHARED,
                     File, 0)) == MAP_FAILED)
    err(1, "%s", Path);
  if (Arguments == 1) {
    serve();
    return 0;
  }

  int Requests[2], Replies[2];
  if (pipe(Requests) || pipe(Replies))
    err(1, "cannot make a pipe");
  if (!fork()) {
    dup2(Requests[0], 0);
    dup2(Replies[1], 1);
    close(Requests[1]);
    setenv("SHARED_FILE", Path, 1);
    execvp(Words[2], Words + 2);
    err(1, "%s", Words[2]);
  }
  close(Replies[1]);
  for (uint32_t I = 0; I < 2 * Count; I++)
    Shared->Halves[I] = I;
  int IsAnyWrong = 0;
  for (uint32_t Case = 0; Cases[Case].Name; Case++) {
    uint32_t Equal = compare(Case, Requests[1], Replies[0]);
    if (Equal < Count)
      printf("%s is wrong in block %u\n", Cases[Case].Name, Equal);
    else
      printf("%s is right\n", Cases[Case].Name);
    fflush(stdout);
    IsAnyWrong |= Equal < Count;
  }
  close(Requests[1]);
  wait(NULL);
  return IsAnyWrong;
}
