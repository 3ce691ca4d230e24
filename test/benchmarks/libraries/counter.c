// Calls a function that increments a thread-local variable, as often as its argument says.
#include <stdlib.h>
static _Thread_local int counter;
__attribute__((noinline)) static int bump(void) { return ++counter; }
int main(int argc, char **argv) {
  long calls = strtol(argv[1], NULL, 10);
  while (bump() < calls)
    ;
  return 0;
}
