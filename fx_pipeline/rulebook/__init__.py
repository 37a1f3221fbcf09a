"""FXCHK-2026, exact and over whole tables. Start at rules.py; judge.py puts the rules in order."""
