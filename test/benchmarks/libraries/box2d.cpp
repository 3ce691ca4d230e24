// Steps a pyramid of boxes and balls, of 30 rows unless it is given a number.
// Headers: libbox2d-dev

#include "box2d/box2d.h"
#include "inputs.h"
int main(int argc, char **argv) {
  b2World world(b2Vec2(0, -10));
  world.SetAllowSleeping(false);
  b2BodyDef def;
  b2EdgeShape floor;
  floor.SetTwoSided(b2Vec2(-60, 0), b2Vec2(60, 0)),
      world.CreateBody(&def)->CreateFixture(&floor, 0);
  b2PolygonShape box;
  box.SetAsBox(.5, .5);
  b2CircleShape ball;
  ball.m_radius = .5;
  def.type = b2_dynamicBody;
  int rows = argc > 2 ? strtol(argv[2], NULL, 10) : 30;
  for (int r = 0; r < rows; r++)
    for (int c = r; c < rows; c++)
      def.position.Set(1.1 * c - .55 * r - 16, .6 + 1.1 * r),
          world.CreateBody(&def)->CreateFixture(
              (r + c) % 7 ? (b2Shape *)&box : &ball, 5);
  REPEAT(60) world.Step(1 / 60.f, 8, 3);
  for (b2Body *b = world.GetBodyList(); b; b = b->GetNext())
    mix(&b->GetPosition(), 8);
  return done();
}
