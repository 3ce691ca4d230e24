// Reorders a mesh, simplifies it, and packs and unpacks it.
// Headers: libmeshoptimizer-dev

#include "meshoptimizer.h"
#include "inputs.h"
#include "terrain.h"
int main(int, char **argv) {
  size_t n;
  Terrain mesh(load(argv[2], &n), 150);
  size_t points = mesh.points.size() / 3, count = mesh.corners.size();
  std::vector<unsigned> given(mesh.corners.begin(), mesh.corners.end()),
      order(count), other(count);
  std::vector<float> unpacked(points * 3);
  std::vector<unsigned char> packed(count * 8);
  REPEAT(2) {
    meshopt_optimizeVertexCache(order.data(), given.data(), count, points);
    size_t left =
        meshopt_simplify(other.data(), order.data(), count, mesh.points.data(),
                         points, 12, count / 4, .1F, 0, nullptr);
    mix(other.data(), left * 4);
    for (int i = 0; i < 10; i++) {
      n = meshopt_encodeVertexBuffer(packed.data(), packed.size(),
                                     mesh.points.data(), points, 12);
      meshopt_decodeVertexBuffer(unpacked.data(), points, 12, packed.data(), n);
      mix(packed.data(), n), mix(unpacked.data(), points * 12);
      n = meshopt_encodeIndexBuffer(packed.data(), packed.size(), order.data(),
                                    count);
      meshopt_decodeIndexBuffer(other.data(), count, 4, packed.data(), n);
      mix(other.data(), count * 4);
    }
  }
  return done();
}
