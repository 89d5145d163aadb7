"""Named-entity recognition from few labels in spaCy."""
