"""Bayesian linear regression on Spark DataFrames.

    model = blr_spark.fit(df, "price ~ area + district")
    model.summary()
    blr_spark.predict(new_rows, model).show()

The blr binary does the maths. This package only carries rows to it.
"""

from . import _requirements  # noqa: F401 (it speaks before the other imports can fail)

# isort: split
from ._fit import fit
from ._model import Model, load
from ._predict import predict
from ._process import BlrError

__all__ = ["BlrError", "Model", "fit", "load", "predict"]
