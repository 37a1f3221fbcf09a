"""Payment providers' reports, one module each."""
