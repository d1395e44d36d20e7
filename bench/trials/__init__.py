"""One trial: a spec in, a result out. It needs only torch, NumPy and SciPy."""
