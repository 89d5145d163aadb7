"""LLM analogies: marks, prompts, checks, generation, and the file that holds the result."""
