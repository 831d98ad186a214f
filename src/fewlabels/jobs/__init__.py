"""What each command does: read files, call the library, write files and report."""
