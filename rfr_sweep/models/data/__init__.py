"""The test error on the user's own rows, estimated from the activation's kernel."""
