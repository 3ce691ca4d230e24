// A comparison that always holds says nothing about the next one.
//
// RUN: clang -O2 %s -o %t && %t

[[clang::optnone]] long opaque(long X) { return X; }

[[gnu::noinline]] int order(long X, long Y) {
  if (X < 0)
    return 0;
  long Low = X - (1L << 62);
  opaque(Low);
  long Twice = Low * 2;
  opaque(Twice);
  if (Twice > Y)
    return 0;
  return X < Y ? opaque(1) : opaque(2);
}

int main(void) { return order(5, 10) != 1 || order(5, 1) != 2; }
