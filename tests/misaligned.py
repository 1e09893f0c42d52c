"""Arguments of a quadratic `encrypt`, as (x, y, options), whose labels are in different orders."""

import pandas as pd
import polars as pl
import pyarrow as pa

X = pd.DataFrame({"a": [1, 3], "b": [10, 20]})
SWAPPED = X[["b", "a"]]
CASED = X.set_axis(["a", "A"], axis=1)
NUMBERED = X.set_axis([0, 1], axis=1)

MISALIGNED = {
    "columns": (X, SWAPPED, {}),
    "columns in another case": (X, SWAPPED.rename(columns=str.upper), {}),
    "columns told apart by case": (CASED, CASED[["A", "a"]], {}),
    "numbered columns": (NUMBERED, NUMBERED[[1, 0]], {}),
    "other libraries": (pl.from_pandas(X), pa.table(SWAPPED), {}),
    "vectors": (X.iloc[0], SWAPPED.iloc[0], {}),
    "a list of vectors": (X, [X.iloc[0], SWAPPED.iloc[1]], {}),
    "within one list": ([X.iloc[0], SWAPPED.iloc[1]], None, {}),
    "rows": (X, X.iloc[::-1], {}),
    "rows that are lists": (X, pd.Series([[3, 20], [1, 10]], index=[1, 0]), {}),
    "given columns and x": (SWAPPED, None, {"columns": ["a", "b"]}),
    "given columns and y": (X.to_numpy(), SWAPPED, {"columns": ["a", "b"]}),
    "ids": (X, None, {"ids": pd.Series(["q", "p"], index=[1, 0])}),
}
