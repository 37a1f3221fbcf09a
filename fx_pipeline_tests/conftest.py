import os

import pytest


@pytest.fixture(autouse=True)
def own_working_directory(tmp_path_factory, monkeypatch):
    """No test sees the developer's settings, keys, store or Dagster instance."""
    for name in list(os.environ):
        if name.startswith(("FX_", "OPENAI_", "DAGSTER_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
