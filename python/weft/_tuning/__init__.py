"""Finds the fastest schedules and fusions by timing them, and keeps them in a file."""
