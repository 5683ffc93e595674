// The online step in Eigen.
#include <Eigen/Cholesky>

#include "peer.h"

using namespace Eigen;

// Stable: a Cholesky factor of [X y], so that one triangular solve gives both mean and variance.
static void cholesky(const Job& job) {
  const int d = job.dim;
  LLT<MatrixXd> llt(MatrixXd::Identity(d + 1, d + 1));
  VectorXd z(d);
  job.online([&](const double* row, double& mean, double& variance) {
    z = Map<const VectorXd>(row, d);
    llt.matrixLLT().topLeftCorner(d, d).triangularView<Lower>().solveInPlace(z);
    mean = llt.matrixLLT().row(d).head(d).dot(z);
    variance = 1 + z.squaredNorm();
    llt.rankUpdate(Map<const VectorXd>(row, d + 1));
  });
}

// Unstable: recursive least squares on the covariance, on its lower half or on all of it.
template <int Size, bool Half>
static void covariance(const Job& job) {
  using Vector = Matrix<double, Size, 1>;
  using Square = Matrix<double, Size, Size>;
  const int d = job.dim;
  Square P = Square::Identity(d, d);
  Vector w = Vector::Zero(d), k(d), gain(d);
  job.online([&](const double* row, double& mean, double& variance) {
    Map<const Vector> x(row, d);
    if constexpr (Half) {
      k.noalias() = P.template selfadjointView<Lower>() * x;
    } else {
      k.noalias() = P * x;
    }
    mean = w.dot(x);
    variance = 1 + k.dot(x);
    const double inverse = 1 / variance;
    w += k * ((row[d] - mean) * inverse);
    if constexpr (Half) {
      P.template selfadjointView<Lower>().rankUpdate(k, -inverse);
    } else {
      gain = k * inverse;
      P.noalias() -= gain * k.transpose();
    }
  });
}

int main(int argc, char** argv) {
  Job job(argc, argv);
  if (job.method == "cholesky") cholesky(job);
  else if (job.method == "half") covariance<Dynamic, true>(job);
  else if (job.method == "full") covariance<Dynamic, false>(job);
  else if (job.method == "fixed" && job.dim == 2) covariance<2, false>(job);
  else if (job.method == "fixed" && job.dim == 8) covariance<8, false>(job);
  else if (job.method == "fixed" && job.dim == 32) covariance<32, false>(job);
  else return 2;
}
