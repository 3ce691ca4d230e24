// A heap array behind a context structure, stepped in one file.
typedef struct {
  float x, y, z;
} Vector;

typedef struct {
  Vector position, velocity, colour;
  float mass, charge, age;
  int id, material;
  double history[6];
  char label[24];
} Particle;

typedef struct {
  Particle *particles;
  int count;
} World;

World *createWorld(int count);
void destroyWorld(World *world);
void fall(World *world, float step);
double summarize(const World *world);
