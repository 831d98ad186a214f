"""Device, precision, seeding, progress, safe writing, checkpoints and teams of processes."""
