"""The default method: teachers, cross-validation, blend, student, calibration and verdict."""
