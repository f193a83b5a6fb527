"""Where a home's files live, and how they are read, written and backed up safely."""
