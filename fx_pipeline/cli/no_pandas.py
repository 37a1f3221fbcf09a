"""pyarrow's first conversion imports pandas, which takes longer than a whole small check."""

import sys

import pyarrow as pa


class _HidesPandas:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def keep_pandas_unloaded() -> None:
    """pyarrow looks for pandas once, and after that only when a call cannot do without it."""
    finder = _HidesPandas()
    sys.meta_path.insert(0, finder)
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)
