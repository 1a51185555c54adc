"""Words and multiword terms with their translations."""
