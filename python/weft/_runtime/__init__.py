"""Devices, what runs on them, and the options that choose both."""
