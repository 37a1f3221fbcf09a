"""Rate sheets that come apart from statements."""
