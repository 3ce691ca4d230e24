#include <time.h>

volatile unsigned Sink;

__attribute__((noinline)) static void spin(void) {
  for (unsigned I = 0; I < 100000; ++I)
    if (I % 7 == 0)
      Sink = I;
}

/// Takes this much processor time, and so has as many samples on any machine.
unsigned work(unsigned Milliseconds) {
  do
    spin();
  while (clock() < (clock_t)Milliseconds * (CLOCKS_PER_SEC / 1000));
  return Sink;
}
