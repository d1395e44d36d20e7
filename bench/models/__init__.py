"""A model of a user's devices: trained, assessed, saved, asked and exported."""
