// Drops a heap of boxes and balls.
// Headers: libbullet-dev

#include "btBulletDynamicsCommon.h"
#include "inputs.h"
int main(int, char **argv) {
  static btDefaultCollisionConfiguration settings;
  static btCollisionDispatcher dispatcher(&settings);
  static btDbvtBroadphase pairs;
  static btSequentialImpulseConstraintSolver solver;
  static btBoxShape floor({99, 1, 99}), box({.5, .5, .5});
  static btSphereShape ball(.5);
  static btDiscreteDynamicsWorld world(&dispatcher, &pairs, &solver, &settings);
  world.addRigidBody(new btRigidBody(0, nullptr, &floor));
  for (int i = 0; i < 300; i++) {
    auto *body = new btRigidBody(
        1, nullptr, i % 4 ? (btCollisionShape *)&box : &ball, {.16, .16, .16});
    int layer = i / 36, row = i / 6 % 6;
    body->translate(btVector3(i % 6 + layer * .1, 1.6 + layer * 1.1, row) *
                    1.05);
    world.addRigidBody(body);
  }
  REPEAT(40) world.stepSimulation(1 / 60.F, 0);
  for (int i = 0; i < world.getNumCollisionObjects(); i++)
    mix(&world.getCollisionObjectArray()[i]->getWorldTransform().getOrigin(),
        8);
  return done();
}
