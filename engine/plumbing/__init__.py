"""What the core leans on. None of it is needed to follow the mathematics."""
