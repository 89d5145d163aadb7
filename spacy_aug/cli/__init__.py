"""The `spacy-aug` commands. Each imports spaCy only when it runs, so that `--help` is quick."""
