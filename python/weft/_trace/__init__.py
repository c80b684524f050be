"""Turns functions and models into programs, one for each set of inputs."""
