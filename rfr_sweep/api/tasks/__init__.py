"""The questions, a file each: the public function, and what all its models have in common."""
