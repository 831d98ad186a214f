"""Neighbours, and the propagation of labels between them."""
