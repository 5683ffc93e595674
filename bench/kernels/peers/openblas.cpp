// The online step and the batch fits in OpenBLAS.
#include <algorithm>
#include <cstring>

#include "peer.h"

// The Fortran interface, which needs no headers.
using I = const int&;
using D = const double&;
extern "C" {
double ddot_(I, const double*, I, const double*, I);
void daxpy_(I, D, const double*, I, double*, I);
void dsymv_(const char*, I, D, const double*, I, const double*, I, D, double*, I);
void dgemv_(const char*, I, I, D, const double*, I, const double*, I, D, double*, I);
void dsyr_(const char*, I, D, const double*, I, double*, I);
void dger_(I, I, D, const double*, I, const double*, I, double*, I);
void dsyrk_(const char*, const char*, I, I, D, const double*, I, D, double*, I);
void dtrsv_(const char*, const char*, const char*, I, const double*, I, double*, I);
void dpotrf_(const char*, I, double*, I, int&);
void dtpqrt_(I, I, I, I, double*, I, double*, I, double*, I, double*, int&);
}

// zeros returns memory that starts on a cache line, as OpenBLAS's kernels like it, and lasts until exit.
static double* zeros(size_t n) {
  const size_t bytes = (n / 8 + 1) * 64;
  return static_cast<double*>(memset(aligned_alloc(64, bytes), 0, bytes));
}

// Recursive least squares on the covariance, on its lower half or on all of it.
static void covariance(const Job& job, bool half) {
  const int d = job.dim;
  double *P = zeros(d * d), *w = zeros(d), *k = zeros(d);
  for (int j = 0; j < d; j++) P[j * d + j] = 1;
  job.online([&](const double* x, double& mean, double& variance) {
    if (half) dsymv_("L", d, 1, P, d, x, 1, 0, k, 1);
    else dgemv_("N", d, d, 1, P, d, x, 1, 0, k, 1);
    mean = ddot_(d, w, 1, x, 1);
    variance = 1 + ddot_(d, k, 1, x, 1);
    daxpy_(d, (x[d] - mean) / variance, k, 1, w, 1);
    if (half) dsyr_("L", d, -1 / variance, k, 1, P, d);
    else dger_(d, d, -1 / variance, k, 1, k, 1, P, d);
  });
}

// printWeights prints the least-squares fit, given the triangular factor of [X y].
static void printWeights(double* R, int d) {
  double* w = R + d * (d + 1);
  dtrsv_("U", "N", "N", d, R, d + 1, w, 1);
  for (int j = 0; j < d; j++) printf("%.17g\n", w[j]);
}

// Blocked QR, tuned by the rows in a block and the width of a panel. The blocks are laid out by
// columns beforehand, untimed; each is then copied, because dtpqrt overwrites it.
static void qr(const Job& job) {
  const int n = job.dim + 1, m = job.tuning.at(0), panel = std::min(job.tuning.at(1), n);
  double *blocks = zeros(job.data.size()), *B = zeros(m * n), *R = zeros(n * n), *T = zeros(panel * n), *work = zeros(panel * n);
  for (int r = 0; r < job.rows; r++)
    for (int j = 0; j < n; j++) blocks[size_t(r / m) * m * n + j * m + r % m] = job.row(r)[j];
  int info;
  job.time([&] {
    for (size_t r = 0; r < size_t(job.rows); r += m) {
      std::copy_n(blocks + r * n, m * n, B);
      dtpqrt_(m, n, 0, panel, R, n, B, m, T, panel, work, info);
    }
  });
  printWeights(R, job.dim);
}

// Cross-products in float64, tuned by the rows in a block.
static void crossProducts(const Job& job) {
  const int n = job.dim + 1, m = job.tuning.at(0);
  double* A = zeros(n * n);
  job.time([&] {
    for (int r = 0; r < job.rows; r += m) dsyrk_("U", "N", n, m, 1, job.row(r), n, 1, A, n);
  });
  int info;
  dpotrf_("U", n, A, n, info);
  printWeights(A, job.dim);
}

int main(int argc, char** argv) {
  Job job(argc, argv);
  if (job.method == "half" || job.method == "full") covariance(job, job.method == "half");
  else if (job.method == "dtpqrt") qr(job);
  else if (job.method == "dsyrk") crossProducts(job);
  else return 2;
}
