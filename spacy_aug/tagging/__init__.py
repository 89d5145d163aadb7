"""Streaming prediction with any spaCy pipeline. Imports nothing from `augment` or `llm`."""
