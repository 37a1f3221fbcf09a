"""The Dagster code location."""

from fx_pipeline.defs.build import build_definitions
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.pipeline.catalog.refresh import with_last_inbox

defs = build_definitions(with_last_inbox(load_settings()))
