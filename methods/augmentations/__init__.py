"""Random changes to a batch, on its own device, with a separate draw for each window."""
