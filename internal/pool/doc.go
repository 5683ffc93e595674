// Package pool is regression with categories of very many levels, whose weights may share
// strength.
//
// The model is y = x·β + Σ z·u + noise. Each category gives a row a few columns z, with
// weights u for each level. Under a [Bar], u ~ N(0, σ²Σ), and Σ is learned. Any other u
// is fixed: it has a prior of its own, as β has.
//
// A [Summary] keeps only the cross-products that are not zero, and treats all categories
// alike. A [Plan] sorts its columns into three tiers, which are eliminated in turn:
//
//  1. the blocks, one for each level of the largest category, which never meet one another;
//  2. the rest: the levels of the other bars, as one dense matrix;
//  3. the fixed columns, which are left as a [blr.Stats] for package blr to solve.
//
// So a solve is linear in the levels, and a row that passes through the tiers costs the
// same however many levels there are. Bates, Mächler, Bolker and Walker's paper on lme4
// derives the restricted likelihood from which Σ comes.
package pool
