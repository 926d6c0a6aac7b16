"""The PettingZoo and Gymnasium interfaces to a `Simulation`."""
