#include "Grid.h"

Cell *makeCells(int Count) {
  Cell *Cells = new Cell[Count]();
  for (int I = 0; I < Count; ++I) {
    Cells[I].Heat = float(I % 1000);
    Cells[I].Elevation = I % 17;
    Cells[I].Terrain = I % 4;
    Cells[I].Wind[I % 4] = 1;
  }
  return Cells;
}

void diffuse(const Cell *From, Cell *To, int Count) {
  for (int I = 1; I < Count - 1; ++I)
    To[I].Heat = (From[I - 1].Heat + From[I + 1].Heat) / 4 + From[I].Heat / 2;
}

double measure(const Cell *Cells, int Count) {
  double Sum = 0;
  for (const Cell *C = Cells; C < Cells + Count; ++C)
    Sum += C->Heat + C->Elevation + C->Wind[C->Terrain];
  return Sum;
}
