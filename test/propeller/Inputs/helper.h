// Each util.c has a static function of this name, with a loop that runs and calls that do not.
void complain(const char *what, unsigned value);

static inline unsigned step(unsigned x) {
  return x ^= x << 13, x ^= x >> SHIFT, x ^ x << 5;
}

__attribute__((noinline)) static unsigned helper(unsigned x, unsigned turns) {
  while (turns--) {
    // The hint is wrong, so the compiler's own order is too.
    if (__builtin_expect(x == 0, 1)) {
      complain("zero", turns);
      complain("still zero", turns * 3);
      complain("always zero", turns * 5);
    }
    x = step(x);
  }
  return x;
}
