"""Rules that the engine can be given. One that is absent costs nothing."""
