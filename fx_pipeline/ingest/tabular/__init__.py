"""Tables in any file format, from bytes to typed columns and statements."""
