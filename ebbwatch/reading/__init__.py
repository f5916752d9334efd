"""From the files that analysts have to dated numbers."""
