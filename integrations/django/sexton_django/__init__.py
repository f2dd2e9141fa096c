"""Sexton for Django: a config from the models, and hooks for `migrate` and `flush`."""
