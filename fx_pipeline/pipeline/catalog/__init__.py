"""Keeps a copy of every input, parses it once, and works out what each period holds."""
