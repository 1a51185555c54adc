"""How a job gets its links: from a file, from a stored model, or by training."""
