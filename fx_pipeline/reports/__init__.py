"""Results as people and programs take them: terminal text, JSON, CSV and Parquet."""
