// Runs a/util.c's loop, or b/util.c's if there is an argument.
int printf(const char *, ...);
unsigned first(unsigned, unsigned), second(unsigned, unsigned);

__attribute__((noinline)) void complain(const char *what, unsigned value) {
  printf("%s %u\n", what, value);
}

int main(int argc, char **argv) {
  volatile unsigned turns = 20000000;
  printf("%u\n", argc > 1 ? second(argc, turns) : first(argc, turns));
}
