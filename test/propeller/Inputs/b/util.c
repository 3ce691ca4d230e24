#define SHIFT 17
#include "../helper.h"

__attribute__((noinline)) unsigned second(unsigned x, unsigned turns) {
  return helper(x, turns) + 1;
}
