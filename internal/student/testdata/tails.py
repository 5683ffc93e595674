"""Writes tails.txt: Student's t in 60-digit arithmetic (pip install mpmath).

Each line holds df, t, P(T > t) and the log density at t.
"""
from mpmath import mp, mpf, betainc, erfc, exp, inf, log, log1p, loggamma, nstr, pi, quad, sqrt

mp.dps = 60


def log_density(t, df):
    if df == inf:
        return -t * t / 2 - log(2 * pi) / 2
    return loggamma((df + 1) / 2) - loggamma(df / 2) - log(df * pi) / 2 - (df + 1) / 2 * log1p(t * t / df)


def tail(t, df):
    if df == inf:
        return erfc(t / sqrt(2)) / 2
    if df < 200:
        return betainc(df / 2, mpf(1) / 2, 0, df / (df + t * t), regularized=True) / 2
    top = log_density(t, df)
    steps = [t + mpf(2) ** k / (1 + t) for k in range(-2, 12)]
    return exp(top) * quad(lambda x: exp(log_density(x, df) - top), [t, *steps, inf])


with open("tails.txt", "w") as out:
    for df in [0.01, 0.3, 1, 1.5, 2, 3, 7.25, 19.9, 20, 48.6, 150, 1000, 3000, 1e5, 1e9, 1e15, 1e25, float("inf")]:
        for t in [0.001, 0.3, 1, 1.96, 3.3, 5.8, 12, 30, 1e3, 1e10, 1e200]:
            if log_density(mpf(t), mpf(df)) + log(t) > -680:
                values = tail(mpf(t), mpf(df)), log_density(mpf(t), mpf(df))
                print(df, t, *(nstr(v, 18) for v in values), file=out)
