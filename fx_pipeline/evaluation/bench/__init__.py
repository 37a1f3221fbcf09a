"""Prompt benches in the promptkb-test-bench format."""
