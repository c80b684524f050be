"""Files and locks, which every other package uses."""
