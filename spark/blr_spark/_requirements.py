"""Importing this refuses a PySpark that blr_spark cannot work with, and says why."""

import re

import pyspark
import pyspark.util

# The one that spark-submit brings comes before any that pip has installed, so the place is worth naming.
_FOUND = f"{pyspark.__version__}, in {pyspark.__path__[0]}"

if [int(part) for part in re.findall(r"\d+", pyspark.__version__)[:2]] < [4, 1]:
    raise ImportError(
        f"blr_spark needs Spark 4.1 or later, for its Arrow functions, and this PySpark is {_FOUND}; "
        "upgrade, or write the DataFrame as Parquet and give that folder to 'blr fit'"
    )
if pyspark.util.is_remote_only():
    raise ImportError(
        f"this PySpark ({_FOUND}) is only the client of Spark Connect, which has no SparkContext to take "
        "the blr binary to the executors; install pyspark in place of pyspark-client, and use a classic session"
    )
