"""Where Dagster keeps its runs, so that `ui` shows what `run` did."""

import os
from pathlib import Path

from fx_pipeline.store.files import create_store, replacing

_INSTANCE_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 2
"""


def dagster_home(store: Path) -> Path:
    """DAGSTER_HOME if the user runs an instance of their own, and otherwise a folder in the store."""
    if own := os.environ.get("DAGSTER_HOME"):
        return Path(own).expanduser()
    settings_file = store / "dagster" / "dagster.yaml"
    if not settings_file.exists():
        create_store(store)
        with replacing(settings_file) as draft:
            draft.write_text(_INSTANCE_SETTINGS)
    return settings_file.parent
