"""Turns files into tables, one module or package a format."""
