"""The seeded generator of sample statements, with labels that come from what it planted."""
