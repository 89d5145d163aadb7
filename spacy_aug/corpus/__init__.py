"""Labelled files in, Docs out: formats, the tokenizer, sentences, cutting and joining."""
