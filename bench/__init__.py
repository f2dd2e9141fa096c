"""Sexton's benchmarks, each beside its rivals. docs/performance.md gives the method."""
