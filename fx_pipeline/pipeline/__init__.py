"""The stages (scan, resolve, judge, summarise), chained in memory or through the store."""
