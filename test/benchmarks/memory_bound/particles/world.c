#include "world.h"
#include <stdio.h>
#include <stdlib.h>

World *createWorld(int count) {
  World *world = malloc(sizeof *world);
  world->count = count;
  world->particles = calloc(count, sizeof(Particle));
  for (int i = 0; i < count; ++i) {
    Particle *p = &world->particles[i];
    p->position = (Vector){(float)(i % 97), (float)(i % 89), 100};
    p->velocity = (Vector){1, 2, (float)(i % 5)};
    p->mass = 1 + (float)(i % 3);
    p->id = i;
    p->history[i % 6] = i;
    if (i % 4096 == 0)
      snprintf(p->label, sizeof p->label, "probe %d", i);
  }
  return world;
}

void destroyWorld(World *world) {
  free(world->particles);
  free(world);
}

void fall(World *world, float step) {
  for (int i = 0; i < world->count; ++i) {
    Particle *p = &world->particles[i];
    p->position.z -= p->velocity.z * step;
  }
}

double summarize(const World *world) {
  double sum = 0;
  for (int i = 0; i < world->count; ++i) {
    const Particle *p = &world->particles[i];
    sum += p->position.x + p->position.y + p->position.z + p->velocity.x +
           p->velocity.y + p->mass + p->history[p->id % 6] + p->label[0];
  }
  return sum;
}
