//===- putchar.c - Where the text goes unless the program has a hook ------===//

#include "runtime.h"

int putchar(int Char);

__attribute__((weak)) void __bisheng_profile_putchar(int Char) {
  putchar(Char);
}
