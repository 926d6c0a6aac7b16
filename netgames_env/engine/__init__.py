"""The round as Numba kernels over arrays, and the `Simulation` that every interface drives."""
