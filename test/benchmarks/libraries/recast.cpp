// Builds a navigation mesh over hills.
// Headers: librecast-dev

#include "Recast.h"
#include "inputs.h"
#include "terrain.h"
int main(int, char **argv) {
  size_t n;
  Terrain mesh(load(argv[2], &n), 120);
  int points = mesh.points.size() / 3, triangles = mesh.corners.size() / 3;
  rcContext cx(false);
  float low[3], high[3];
  rcCalcBounds(mesh.points.data(), points, low, high);
  REPEAT(1) {
    rcHeightfield solid;
    rcCompactHeightfield open;
    rcContourSet contours;
    rcPolyMesh polygons;
    std::vector<unsigned char> areas(triangles);
    rcCreateHeightfield(&cx, solid, 400, 400, low, high, .3F, .2F);
    rcMarkWalkableTriangles(&cx, 50, mesh.points.data(), points,
                            mesh.corners.data(), triangles, areas.data());
    rcRasterizeTriangles(&cx, mesh.points.data(), points, mesh.corners.data(),
                         areas.data(), triangles, solid, 4);
    rcFilterLedgeSpans(&cx, 10, 4, solid);
    if (!rcBuildCompactHeightfield(&cx, 10, 4, solid, open) ||
        !rcErodeWalkableArea(&cx, 2, open) ||
        !rcBuildDistanceField(&cx, open) ||
        !rcBuildRegions(&cx, open, 0, 64, 400) ||
        !rcBuildContours(&cx, open, 1.3F, 40, contours) ||
        !rcBuildPolyMesh(&cx, contours, 6, polygons))
      return 1;
    mix(polygons.verts, polygons.nverts * 6L);
  }
  return done();
}
