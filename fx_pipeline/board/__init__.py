"""The review board: the stored results as web pages."""
