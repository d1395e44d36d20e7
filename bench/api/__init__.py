"""What the command line does, as functions. `rffbench.bench` exports them."""
