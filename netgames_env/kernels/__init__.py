"""What every kernel is written with: the compiler, the layout in lanes, and random numbers."""
