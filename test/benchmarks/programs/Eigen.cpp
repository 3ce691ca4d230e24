//===- Eigen.cpp - Dense, sparse and small linear algebra with Eigen ------===//

#include "test/benchmarks/runner/Kernel.h"

#include <eigen3/Eigen/Geometry>
#include <eigen3/Eigen/IterativeLinearSolvers>
#include <eigen3/Eigen/LU>
#include <vector>

using Eigen::Map;

constexpr int Order = 256, Cells = Order * Order;
constexpr int GridSide = 64, GridPoints = GridSide * GridSide;
constexpr int NumPoses = 20000;

KERNEL void eigenSolveDense(double *Out, const double *Left,
                            const double *Right) {
  Map<const Eigen::MatrixXd> A(Left, Order, Order), B(Right, Order, Order);
  Eigen::MatrixXd Product = A * B;
  Map<Eigen::MatrixXd>(Out, Order, Order) = Product.partialPivLu().solve(B);
}
ARGUMENTS(eigenSolveDense, output().length(Cells), values(-1, 1).length(Cells),
          values(-1, 1).length(Cells));

KERNEL void eigenSolveSparse(double *Out, const double *Load) {
  std::vector<Eigen::Triplet<double>> Entries;
  for (int Point = 0; Point < GridPoints; ++Point) {
    Entries.emplace_back(Point, Point, 4.01);
    for (int Other : {Point - GridSide, Point - 1, Point + 1, Point + GridSide})
      if (Other >= 0 && Other < GridPoints)
        Entries.emplace_back(Point, Other, -1);
  }
  Eigen::SparseMatrix<double> Laplacian(GridPoints, GridPoints);
  Laplacian.setFromTriplets(Entries.begin(), Entries.end());
  Eigen::ConjugateGradient<Eigen::SparseMatrix<double>> Solver(Laplacian);
  Solver.setMaxIterations(100);
  Eigen::VectorXd Solution =
      Solver.solve(Map<const Eigen::VectorXd>(Load, GridPoints));
  Map<Eigen::VectorXd>(Out, GridPoints) = Solution;
}
ARGUMENTS(eigenSolveSparse, output().length(GridPoints),
          values(0, 1).length(GridPoints));

KERNEL void eigenTransformPoints(float *Out, const float *Rotations,
                                 const float *Points) {
  for (int I = 0; I < NumPoses; ++I) {
    Map<const Eigen::Vector3f> Point(Points + 3 * I);
    Eigen::Affine3f Pose =
        Eigen::Translation3f(Point.reverse()) *
        Map<const Eigen::Quaternionf>(Rotations + 4 * I).normalized();
    Map<Eigen::Vector3f>(Out + 3 * I) = Pose.inverse() * Point;
  }
}
ARGUMENTS(eigenTransformPoints, output().length(3 * NumPoses),
          values(0.1, 1).length(4 * NumPoses),
          values(-9, 9).length(3 * NumPoses));
