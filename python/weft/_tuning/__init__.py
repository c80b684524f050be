"""Finds the fastest schedules and fusions by timing them."""
