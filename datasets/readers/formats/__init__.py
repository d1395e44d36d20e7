"""One module for each file format. Each yields `Recording`s, and reads samples on demand."""
