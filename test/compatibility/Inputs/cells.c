#include <stdlib.h>

struct Cell {
  int Hot;
  double Cold[15];
};

struct Cell *makeCells(int Count) {
  struct Cell *Cells = malloc(Count * sizeof *Cells);
  for (int I = 0; I < Count; ++I)
    Cells[I].Hot = I, Cells[I].Cold[I % 15] = I;
  return Cells;
}
