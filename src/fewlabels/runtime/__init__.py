"""Device, precision, seeding, progress and safe writing."""
