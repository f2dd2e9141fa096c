"""Random schemas, rows and configs for the property tests, and two ways to tell their outcome."""
