#include <stdint.h>

struct Case {
  const char *Name;
  void (*Function)(void *Output, const void *First, const void *Second,
                   int Amount, long Length);
  int ResultBytes, FirstBytes, SecondBytes, LargestAmount, IsTotal;
};

/// Ends with one that has no name.
extern const struct Case Cases[];
