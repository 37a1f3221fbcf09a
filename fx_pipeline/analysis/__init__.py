"""Causes and escalation. Pure: tables in, tables out."""
