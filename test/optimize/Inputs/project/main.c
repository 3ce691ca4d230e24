#include <stdio.h>
#include <stdlib.h>

unsigned work(unsigned Count);

int main(int Argc, char **Argv) {
  char Text[32] = "";
  FILE *Input = Argc > 1 ? fopen(Argv[1], "r") : NULL;
  if (!Input || !fgets(Text, sizeof Text, Input))
    return 3;
#ifdef __LLVM_INSTR_PROFILE_USE
  puts("profiled");
#endif
  printf("%u\n", work(strtoul(Text, NULL, 10)));
}
