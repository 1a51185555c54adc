"""What is made from links: dictionaries."""
