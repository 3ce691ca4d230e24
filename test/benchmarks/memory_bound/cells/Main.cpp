#include "Grid.h"
#include <cstdio>

int main(int Argc, char **) {
  int Count = 400000 * Argc;
  Cell *Now = makeCells(Count), *Next = makeCells(Count);
  for (int Step = 0; Step < 150; ++Step) {
    diffuse(Now, Next, Count);
    Cell *Done = Now;
    Now = Next;
    Next = Done;
  }
  std::printf("%.1f\n", measure(Now, Count));
  delete[] Now;
  delete[] Next;
}
