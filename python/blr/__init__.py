"""Online Bayesian linear regression on DataFrames.

    m = blr.fit(df, "y ~ x + (1 | shop)")    # pandas, polars, pyarrow, or a path
    m.update(more)
    m.predict(new)
    m.summary()
    m.save("m.blr")

Options are the flags of the blr command, as keywords: `half_life="7d"` is `--half-life 7d`.
`python -m blr fit --help` lists those of fit. That binary does the maths, and this package carries rows to it.
"""

from typing import TYPE_CHECKING

from ._display import Figure
from ._model import Model, fit, load, merge, plot, score, stream
from ._process import BlrError, BlrWarning

if TYPE_CHECKING:
    from ._regressor import Regressor as Regressor
else:

    def __getattr__(name):
        # scikit-learn is optional, and slow to import.
        if name == "Regressor":
            from ._regressor import Regressor

            return Regressor
        if name == "__version__":
            from importlib.metadata import version

            return version(__name__)
        raise AttributeError(f"module 'blr' has no attribute {name!r}")


__all__ = ["BlrError", "BlrWarning", "Figure", "Model", "fit", "load", "merge", "plot", "score", "stream"]
