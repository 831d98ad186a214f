"""Diagnosis of the labels, the choice of rows to label, and the score for unfamiliar rows."""
