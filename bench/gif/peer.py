"""Draws the GIF that `blr plot posterior` draws, with matplotlib and Pillow.

usage: peer.py ROWS.csv OUT.gif FRAMES plain|tuned

"plain" is how it is usually written: one figure, whose artists are updated and
which is drawn whole for each frame, saved by matplotlib's PillowWriter.
"tuned" draws the axes and labels once and blits only what changes, and gives
Pillow one shared palette with no dithering.
It prints the posterior mean of the last frame.
"""

import sys

import matplotlib

matplotlib.use("Agg")
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.patches import Ellipse
from PIL import Image

ALPHA, BETA, TRUTH = 2.0, 25.0, (-0.3, 0.5)
MASSES = np.array([0.99, 0.95, 0.8, 0.5, 0.2])
SHADES = ["#E3EEF8", "#C2DAEF", "#8DBBE0", "#4E94CB", "#1B65A6"]
FPS = 8

rows, out, frames, mode = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4]
x, y = np.loadtxt(rows, delimiter=",", skiprows=1, unpack=True)
design = np.column_stack([np.ones_like(x), x])
normals = np.random.default_rng(1).standard_normal((6, 2))
ends = np.array([-1.0, 1.0])

figure, (weights, data) = plt.subplots(1, 2, figsize=(8, 4), dpi=100)
figure.subplots_adjust(left=0.1, right=0.97, top=0.82, bottom=0.22, wspace=0.3)
figure.suptitle("y ~ x", x=0.02, ha="left", weight="bold")
weights.set(xlim=ends, ylim=ends, xlabel="intercept", ylabel="weight of x")
data.set(xlim=ends, ylim=ends, xlabel="x", ylabel="y", title="Sampled lines")
for axes in weights, data:
    axes.grid(color="#EBEEF1")
    axes.set_axisbelow(True)
title = weights.set_title("")
ellipses = [weights.add_patch(Ellipse((0, 0), 1, 1, color=shade)) for shade in SHADES]
(cross,) = weights.plot(*TRUTH, "k+", markersize=10, markeredgewidth=1.5, label="true weights")
(dots,) = data.plot([], [], "o", color="#22272E", alpha=0.65, markersize=3.5, label="rows")
lines = [data.plot(ends, ends, color="#D55E00", linewidth=1.1)[0] for _ in normals]
(truth,) = data.plot(ends, TRUTH[0] + TRUTH[1] * ends, "k--", label="true line")
figure.legend(loc="lower left", ncols=3, frameon=False)


def update(n):
    covariance = np.linalg.inv(ALPHA * np.eye(2) + BETA * design[:n].T @ design[:n])
    mean = BETA * covariance @ design[:n].T @ y[:n]
    variances, directions = np.linalg.eigh(covariance)
    for ellipse, radius in zip(ellipses, np.sqrt(-2 * np.log1p(-MASSES)), strict=True):
        ellipse.center, ellipse.angle = mean, np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
        ellipse.width, ellipse.height = 2 * radius * np.sqrt(variances)
    for line, w in zip(lines, mean + normals @ np.linalg.cholesky(covariance).T, strict=True):
        line.set_ydata(w[0] + w[1] * ends)
    dots.set_data(x[:n], y[:n])
    title.set_text(f"Posterior after {n} rows")
    return mean


def plain():
    writer = PillowWriter(fps=FPS)
    with writer.saving(figure, out, dpi=100):
        for n in range(frames):
            update(n)
            writer.grab_frame()


def tuned():
    moving = [*ellipses, cross, dots, *lines, truth, title]
    for artist in moving:
        artist.set_animated(True)
    figure.canvas.draw()
    background = figure.canvas.copy_from_bbox(figure.bbox)

    def draw(n):
        update(n)
        figure.canvas.restore_region(background)
        for artist in moving:
            figure.draw_artist(artist)
        return Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")

    palette = draw(min(5, frames - 1)).quantize(255)
    images = [draw(n).quantize(palette=palette, dither=Image.Dither.NONE) for n in range(frames)]
    images[0].save(out, save_all=True, append_images=images[1:], duration=1000 // FPS, loop=0)


{"plain": plain, "tuned": tuned}[mode]()
print(*update(frames - 1))
