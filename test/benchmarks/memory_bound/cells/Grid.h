// Two arrays from new[], which swap roles at each step.
struct Cell {
  float Heat;
  float Conductivity, Density, Moisture;
  double Elevation, Fuel, Wind[4];
  int Terrain, Owner;
  long Visits[4];
};

Cell *makeCells(int Count);
void diffuse(const Cell *From, Cell *To, int Count);
double measure(const Cell *Cells, int Count);
