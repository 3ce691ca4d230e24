#include "world.h"
#include <stdio.h>

int main(int argc, char **argv) {
  World *world = createWorld(600000 * argc);
  for (int step = 0; step < 200; ++step)
    fall(world, 0.25F);
  printf("%.1f\n", summarize(world));
  destroyWorld(world);
}
