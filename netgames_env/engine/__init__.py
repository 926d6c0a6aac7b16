"""What all rounds have in common, as Numba kernels over arrays: rewards, totals, roles, noise and threads."""
