"""The experiments of docs/validation.md. Run one with `scripts/experiment NAME`."""
