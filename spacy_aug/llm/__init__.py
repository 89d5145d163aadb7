"""Prompts in, replies out: vendors, retries and the cache. Knows nothing of spaCy."""
