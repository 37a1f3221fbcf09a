"""The Dagster side: assets, checks, the store resource, the schedule and the sensors."""
