"""A TOML file or a dict, read into a checked plan."""
