struct Cell {
  int Hot;
  double Cold[15];
};

struct Cell *makeCells(int Count);

int main(int Argc, char **Argv) {
  int Count = 100000 * Argc;
  struct Cell *Cells = makeCells(Count);
  long Sum = 0;
  for (int Round = 0; Round < 10; ++Round)
    for (int I = 0; I < Count; ++I)
      Sum += Cells[I].Hot ^ Round;
  return Sum != 49999500000 || Cells[16].Cold[1] != 16;
}
