"""Links for people to look at: in the terminal, as SVG, and as one HTML page."""
