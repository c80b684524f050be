"""Graphs in the compiler library, and the tensors and states that stand for their values."""
