"""The curves of states along which an optimum is sought."""
