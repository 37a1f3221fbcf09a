"""The vocabulary every other package shares: terms, readings, findings, schemas and errors."""
