"""A strict YAML reader on top of PyYAML's parser."""
