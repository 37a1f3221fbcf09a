"""Measures the product against labels."""
