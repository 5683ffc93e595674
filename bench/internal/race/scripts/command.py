"""What the peers' scripts share."""

import sys

import numpy as np


def cross_products(z, weights=None):
    """Returns those of [1 z], with no copy of z to hold the ones."""
    weighted = z if weights is None else z * weights[:, None]
    sums = weighted.sum(axis=0)
    return np.block([[len(z) if weights is None else weights.sum(), sums], [sums[:, None], weighted.T @ z]])


def solve(products):
    """Returns the weights, given the cross-products of [1 X y] or a stack of them."""
    return np.linalg.solve(products[..., :-1, :-1], products[..., :-1, -1:])[..., 0]


def main(commands):
    """Runs the function that the arguments name, and prints its numbers for comparison with blr's."""
    answer = commands[sys.argv[1]](*sys.argv[2:])
    if answer is not None:
        print("\n".join(map(repr, np.ravel(answer).tolist())))
