// Runs for long enough to be sampled, and has a branch for a profile to weigh.
#include <stdio.h>
#include <stdlib.h>

static __attribute__((noinline)) unsigned step(unsigned State) {
  if (State % 4093 == 0)
    return State + (unsigned)printf("%s", "");
  return State ^ (State >> 7);
}

int main(int Count, char **Words) {
  unsigned State = 1;
  for (long Left = Count > 1 ? strtol(Words[1], NULL, 10) : 1000; Left; --Left)
    State = step((State * 69069) + 1);
  printf("%u\n", State);
  return 0;
}
