// What the peer programs share. Each is run as
//
//   peer METHOD FILE DIM ROWS PASSES [TUNING...]
//
// where FILE holds the rows of [X y] as float64. It goes over them PASSES times, and prints the
// seconds that took and then its answer.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

struct Job {
  std::string method;
  int dim, rows, passes;
  std::vector<int> tuning;
  std::vector<double> data;

  Job(int argc, char** argv)
      : method(argv[1]), dim(atoi(argv[3])), rows(atoi(argv[4])), passes(atoi(argv[5])), data(size_t(rows) * (dim + 1)) {
    for (int i = 6; i < argc; i++) tuning.push_back(atoi(argv[i]));
    std::ifstream file(argv[2], std::ios::binary);
    file.exceptions(std::ios::failbit);
    file.read(reinterpret_cast<char*>(data.data()), data.size() * sizeof(double));
  }

  const double* row(int r) const { return &data[size_t(r) * (dim + 1)]; }

  template <class Pass>
  void time(Pass pass) const {
    auto start = std::chrono::steady_clock::now();
    for (int p = 0; p < passes; p++) pass();
    printf("%.9g\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

  // online times a step that predicts a row and then learns it, under a N(0, 1) prior with noise
  // of sd 1. The answer is the sum of the squared means, and the sum of the variances.
  template <class Step>
  void online(Step step) const {
    double squares = 0, variances = 0;
    time([&] {
      for (int r = 0; r < rows; r++) {
        double mean, variance;
        step(row(r), mean, variance);
        squares += mean * mean;
        variances += variance;
      }
    });
    printf("%.17g\n%.17g\n", squares, variances);
  }
};
