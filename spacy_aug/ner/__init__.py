"""The `crf_ner` pipe and its layers."""
