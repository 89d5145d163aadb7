"""Augmentation methods, and the reader and adapter that put them into spaCy training."""
