"""Keras files, ours and other people's: opening them without running their code, and writing `.h5`."""
