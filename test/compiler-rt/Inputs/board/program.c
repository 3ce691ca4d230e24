// Spends its time in ways that only a profile shows.

static unsigned state = 1, table[64];
char from[32], to[32];
char *volatile copy = to, *volatile source = from;

static unsigned draw(void) {
  state ^= state << 13;
  state ^= state >> 17;
  return state ^= state << 5;
}

static unsigned usual(unsigned x) { return x + 3; }
static unsigned rare(unsigned x) { return x ^ x >> 3; }
unsigned (*actions[])(unsigned) = {usual, rare};

unsigned classify(unsigned x) {
  if (x % 64 == 1)
    for (unsigned i = 0; i < 64; ++i)
      table[i] = table[i] << 1 ^ (table[(i + x) % 64] + draw());
  if (x % 128 == 2)
    __builtin_memcpy(copy, source, x >> 27);
  if (x % 256 == 3)
    return draw() ^ draw() << 1 ^ draw() >> 2 ^ table[draw() % 64];
  return x >> 8;
}

unsigned never_called(unsigned x) { return x > 5 ? classify(x) : 0; }

volatile unsigned result;

int main(void) {
  unsigned sum = 0;
  for (int i = 0; i < 300; ++i) {
    unsigned x = draw();
    sum += classify(x) + classify(x + 64);
    sum = actions[x % 32 == 0](sum);
  }
  result = sum;
  return 0;
}
