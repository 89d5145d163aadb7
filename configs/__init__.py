"""The presets. This folder is installed as `spacy_aug.configs`."""
