"""Benchmark protocols over TrackEval."""
