"""The format of a store, and nothing else: its files, tiles, shards and metadata."""
