"""Users' files, frames and arrays, read into rows of numbers."""
