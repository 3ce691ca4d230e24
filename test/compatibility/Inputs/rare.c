volatile int Sink;

__attribute__((noinline)) void report(int Value) { Sink = Value; }

__attribute__((noinline)) void step(int Value) {
  if (Value == -1)
    for (int I = 0; I < Sink; ++I)
      report(I), report(Value);
  Sink += Value & 1;
}

int main(int Argc, char **Argv) {
  for (int I = 0; I < (Argc > 1 ? 200000000 : 50); ++I)
    step(I);
}
