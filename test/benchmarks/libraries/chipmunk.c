// Drops a heap of boxes and discs into a funnel.
// Headers: libchipmunk-dev

#include "chipmunk/chipmunk.h"
#include "inputs.h"
static void take(cpBody *body, void *unused) {
  cpVect position = cpBodyGetPosition(body);
  mix(&position, sizeof position);
}
int main(int argc, char **argv) {
  cpSpace *space = cpSpaceNew();
  cpSpaceSetGravity(space, cpv(0, -100));
  for (int side = -1; side <= 1; side += 2)
    cpSpaceAddShape(space,
                    cpSegmentShapeNew(cpSpaceGetStaticBody(space), cpv(0, -40),
                                      cpv(side * 900, 100), 2));
  for (int i = 0; i < 600; i++) {
    cpBody *body = cpSpaceAddBody(space, cpBodyNew(1, 17));
    int row = i / 30;
    cpBodySetPosition(body, cpv(i % 30 * 11 - 165 + row % 3, row * 11));
    cpShapeSetFriction(
        cpSpaceAddShape(space, i % 3 ? cpBoxShapeNew(body, 10, 10, 0)
                                     : cpCircleShapeNew(body, 5, cpvzero)),
        .6);
  }
  REPEAT(80) cpSpaceStep(space, 1 / 60.);
  cpSpaceEachBody(space, take, 0);
  return done();
}
