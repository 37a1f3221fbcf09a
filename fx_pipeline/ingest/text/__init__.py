"""The text statement, which carries its own contract, calendar and rates."""
