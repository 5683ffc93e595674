"""Makes an input, given the arguments of `make` as a JSON object."""

import gzip
import json
import sys

import numpy as np
import polars as pl

rng = np.random.default_rng(1)


def numbers(rows, width, mixed):
    """Returns standard normal columns or, if mixed, ones of many sizes: signed, skewed and whole."""
    x, units = rng.standard_normal(size=(width, rows)), np.ones(width)
    if mixed:
        x[1::3] = np.exp(x[1::3] / 2)
        units = 10 ** rng.uniform(0, 3, size=width)
        units[2::3] += 10
    y = 1 + np.linspace(-1, 1, width) @ x + rng.normal(size=rows)
    table = pl.DataFrame({f"x{j + 1}": x[j] * units[j] for j in range(width)}).with_columns(y=y)
    return table.with_columns(pl.col(table.columns[2:width:3]).cast(pl.Int64)) if mixed else table


def prose(rows, words):
    """Returns cells of text, with commas, quotes and accents."""
    vocabulary = pl.Series(["the", "parcel", "arrived", "late,", "café", '"fragile"', "again", "no", "reply", "2nd"])
    parts = [vocabulary.gather(rng.integers(len(vocabulary), size=rows)).alias(str(j)) for j in range(words)]
    return pl.select(pl.concat_str(parts, separator=" ")).to_series()


def make(path, rows, width, digits, levels, style):
    """Writes the format that the path names.

    With 0 digits the numbers are unrounded, and with 0 levels there is no category g.
    The style is "normal" for standard normal columns; any other has mixed ones, except "panel".
    That has standard normal ones too, a slope of x1 for each level of g, and a category h of 500 levels.
    So do "binomial" and "poisson", whose y is of that family.
    """
    table = numbers(rows, width, mixed=style not in ("normal", "panel", "binomial", "poisson"))
    if style in ("binomial", "poisson"):
        mean = np.exp(table.drop("y").to_numpy() @ np.linspace(-2, 2, width) / np.sqrt(width) - 1)
        table = table.with_columns(y=rng.poisson(mean) if style == "poisson" else rng.binomial(1, mean / (1 + mean)))
    if levels:
        level = rng.permutation(rows) % levels
        names = "g" + pl.Series(level).cast(pl.String).str.zfill(len(str(levels - 1)))
        table = table.with_columns(y=table["y"] + rng.normal(size=levels)[level], g=names)
    if style == "panel":
        other, slopes = rng.integers(500, size=rows), rng.normal(scale=0.5, size=levels)
        y = table["y"] + slopes[level] * table["x1"].to_numpy() + rng.normal(scale=0.5, size=500)[other]
        table = table.with_columns(y=y, h="h" + pl.Series(other).cast(pl.String))
    if style == "weights":
        table = table.with_columns(w=rng.uniform(0.1, 5, size=rows))
    if style == "text":
        table = table.select(prose(rows, 3).alias("title"), pl.all(), prose(rows, 25).alias("comment"))
    if digits:
        table = table.with_columns(pl.col(pl.Float64).round(digits))
    dialect = {
        "quoted": {"quote_style": "always"},
        "crlf": {"line_terminator": "\r\n"},
        "exponent": {"float_scientific": True, "float_precision": 9},
    }.get(style, {})
    writers = {
        "csv": lambda: table.write_csv(path, **dialect),
        "gz": lambda: write_gzip(table, path),
        "zst": lambda: table.write_csv(path, compression="zstd"),
        "jsonl": lambda: table.write_ndjson(path),
        "parquet": lambda: table.write_parquet(path),
        "arrow": lambda: table.write_ipc(path),
        "vw": lambda: write_vw(table, path),
        "xlsx": lambda: table.to_pandas().to_excel(path, index=False),
    }
    writers[path.rpartition(".")[2]]()


def write_vw(table, path):
    features = [pl.format(name + ":{}", name) for name in table.columns if name != "y"]
    lines = pl.concat_str(pl.format("{} |", 2 * pl.col("y") - 1), *features, separator=" ")
    table.select(lines).write_csv(path, include_header=False, quote_style="never")


def write_gzip(table, path):
    with gzip.open(path, "wb", compresslevel=4) as file:
        file.write(table.write_csv().encode())


if __name__ == "__main__":
    make(**json.loads(sys.argv[1]))
