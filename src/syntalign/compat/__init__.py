"""The work behind the commands that stand in for other tools."""
