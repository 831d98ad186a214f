"""Classifiers, generators and density models."""
