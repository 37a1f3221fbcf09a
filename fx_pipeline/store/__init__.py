"""Everything that is kept on disk: period tables, the catalog and state."""
