"""Writes most of the sample files here, with the tools that people write theirs with.

Needs pyarrow, pandas, polars, duckdb and openpyxl. Run it in this folder.
"""

from datetime import date, datetime, timezone
from decimal import Decimal

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.utils.datetime import CALENDAR_MAC_1904


def column(first, last, kind):
    return pa.array([first, None, last], kind)


early, late = datetime(1969, 12, 31, 23, 59, 58, 500000), datetime(2024, 2, 29, 12, 30)
types = pa.table({
    "double": column(0.1, -2e300, pa.float64()),
    "single": column(0.5, -1.25, pa.float32()),
    "int8": column(-128, 127, pa.int8()),
    "int64": column(-1, 2**53 + 1, pa.int64()),
    "uint32": column(0, 2**32 - 1, pa.uint32()),
    "uint64": column(1, 2**64 - 1, pa.uint64()),
    "money": column(Decimal("-0.07"), Decimal("1234.50"), pa.decimal128(9, 2)),
    "precise": column(Decimal("-0.123456789012345678"), Decimal("0.3"), pa.decimal128(18, 18)),
    "wide": column(Decimal("-1.5"), Decimal("12345678901234567890.1"), pa.decimal128(38, 10)),
    "flag": column(True, False, pa.bool_()),
    "text": column('é, "b"', "=1+1", pa.string()),
    "code": column("007", "8", pa.string()),
    "level": column("b", "a", pa.string()).dictionary_encode(),
    "day": column(date(1969, 12, 31), date(2024, 2, 29), pa.date32()),
    "millis": column(early, late, pa.timestamp("ms")),
    "nanos": column(early, late, pa.timestamp("ns")),
    "zoned": column(early.replace(tzinfo=timezone.utc), late.replace(tzinfo=timezone.utc), pa.timestamp("us", "Asia/Tokyo")),
})

small = dict(write_statistics=False, store_schema=False)
pq.write_table(types, "types-pyarrow.parquet", **small)
pq.write_table(types, "types-int96.parquet", use_deprecated_int96_timestamps=True, use_dictionary=False,
               data_page_version="2.0", compression="gzip", **small)
pl.from_arrow(types).write_parquet("types-polars.parquet", statistics=False)
duckdb.sql("copy (select * from types) to 'types-duckdb.parquet'")
pl.from_arrow(types).write_ipc("types-polars.arrow", compression="lz4")
with pa.ipc.new_stream("types-pyarrow.arrows", types.schema) as out:
    out.write_table(types, max_chunksize=2)

# Layouts that only Arrow has, behind columns that blr must step over.
rare = pa.table({
    "list": pa.array([["a long string in a view"], None, []], pa.list_(pa.string_view())),
    "point": column({"a": 1}, {"a": 2}, pa.struct([("a", pa.int8())])),
    "nulls": pa.nulls(3),
    "half": column(-0.5, 2**-24, pa.float32()).cast(pa.float16()),
    "view": column("short", "more than twelve bytes", pa.string_view()),
    "date64": column(date(1969, 12, 31), date(2024, 2, 29), pa.date64()),
    "time": column(1, 86399, pa.time32("s")),
    "duration": column(-1500, 1, pa.duration("ms")),
    "uint8": column(0, 255, pa.uint8()),
    "coded": pa.array([7, None, 8]).dictionary_encode(null_encoding="encode"),
})
grown = rare.set_column(9, "coded", pa.array([7, None, 8, 9]).dictionary_encode(null_encoding="encode")[1:])
options = pa.ipc.IpcWriteOptions(compression="zstd", emit_dictionary_deltas=True)
with pa.ipc.new_stream("rare.arrows", rare.schema, options=options) as out:
    out.write_table(rare)
    out.write_table(grown[2:])

# Pages, row groups and chunks that end in different places.
rows = range(40000)
long = pa.table({
    "i": pa.array(rows, pa.int32()),
    "x": [None if i % 7 == 0 else i % 5 / 4 for i in rows],
    "g": [None if i % 4 == 0 else "abc"[i % 3] for i in rows],
    "flag": [i % 3 == 0 for i in rows],
})
pq.write_table(long, "long.parquet", row_group_size=30001, write_batch_size=4999, data_page_size=1, compression="zstd",
               use_dictionary=["x", "g"], column_encoding={"i": "DELTA_BINARY_PACKED"}, **small)

nested = pa.table({"y": [1.0], "list": [[1, 2]], "point": [{"a": 2.0, "b": "c"}], "__index_level_0__": [9]})
pq.write_table(nested, "nested.parquet", **small)

for name, epoch in ("book.xlsx", None), ("book-1904.xlsx", CALENDAR_MAC_1904):
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    book.active.sheet_state = "hidden"
    book.active.append(["secret"])
    sheet = book.create_sheet("Data")
    sheet.append(["Survey of x"])
    sheet.append([])
    sheet.append(["x", "when", "two\nlines", "flag"])
    sheet.append([0.1, date(2024, 2, 29), "-a, b", True])
    sheet.append(["#DIV/0!", datetime(1999, 12, 31, 18, 30), None, False])
    sheet.append([])
    sheet.append([1.234, None, "c"])
    sheet["A7"].number_format = '0.0 "days"'
    book.create_sheet("More").append(["z"])
    book.active = 1
    book.save(name)

# Every compression and encoding, over several pages. The test knows the formulas.
rows = range(300)


def spotty(value, kind, gap):
    return pa.array([None if i % gap == 3 else value(i) for i in rows], kind)


encoded = pa.table({
    "i32": spotty(lambda i: (-1) ** i * (2**31 - 1 - i), pa.int32(), 7),
    "i64": spotty(lambda i: i**7 * (-1) ** (i // 50), pa.int64(), 1000),
    "f32": spotty(lambda i: i / 4, pa.float32(), 5),
    "f64": spotty(lambda i: i // 40 / 8, pa.float64(), 11),
    "word": spotty(lambda i: "w" * (1 + i % 4), pa.string(), 6),
    "name": spotty(lambda i: f"name{i // 3}", pa.string(), 9),
    "flag": spotty(lambda i: i % 3 == 0 or i > 200, pa.bool_(), 13),
    "money": spotty(lambda i: Decimal(i - 150) / 4, pa.decimal128(12, 2), 8),
})
rarer = {"i32": "DELTA_BINARY_PACKED", "i64": "DELTA_BINARY_PACKED", "f32": "BYTE_STREAM_SPLIT", "f64": "BYTE_STREAM_SPLIT",
         "word": "DELTA_LENGTH_BYTE_ARRAY", "name": "DELTA_BYTE_ARRAY", "flag": "RLE", "money": "DELTA_BYTE_ARRAY"}
for i, codec in enumerate(["none", "snappy", "gzip", "brotli", "lz4", "zstd"]):
    pq.write_table(encoded, f"codec-{codec}.parquet", compression=codec, data_page_version=["1.0", "2.0"][i % 2],
                   use_dictionary=i % 3 == 1, column_encoding=rarer if i % 3 == 0 else None, write_page_checksum=codec == "snappy",
                   row_group_size=211, write_batch_size=150, data_page_size=1, **small)
for codec, new, suffix in ("zstd", pa.ipc.new_file, "arrow"), ("lz4", pa.ipc.new_stream, "arrows"):
    with new(f"codec-{codec}.{suffix}", encoded.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as out:
        out.write_table(encoded, max_chunksize=70)

# Each column of periods is followed by the times at which pandas says that they start.
periods = {}
for frequency in "Y Y-JUN Q Q-MAR M 2M W W-WED B D h min s ms us ns".split():
    p = pd.Series(pd.PeriodIndex(["1969-11-05 09:30", None, "2024-02-29 23:59"], freq=frequency))
    periods |= {frequency: p, f"start of {frequency}": p.dt.start_time}
periods = pa.Table.from_pandas(pd.DataFrame(periods)).replace_schema_metadata()
pq.write_table(periods, "periods.parquet", write_statistics=False)
with pa.ipc.new_file("periods.arrow", periods.schema) as out:
    out.write_table(periods)

declared = pa.table({"size": column(8, 10, pa.int64()).dictionary_encode(), "wait": column(-1500, 1, pa.duration("ms"))})
pq.write_table(declared, "declared.parquet")
wide = pl.DataFrame([pl.Series("signed", [-2**100, None, 6], pl.Int128), pl.Series("unsigned", [2**127, None, 6], pl.UInt128)])
wide.write_parquet("wide.parquet", statistics=False)
wide.write_ipc_stream("wide.arrows")
