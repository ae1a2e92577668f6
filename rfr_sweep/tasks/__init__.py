"""What a task declares, and the inputs that it reads. The tasks themselves are in `models/`."""
