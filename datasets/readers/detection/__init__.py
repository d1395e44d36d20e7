"""From one recording to its transmissions and their windows."""
