"""A second opinion on the class of each track, from its looks and its flight."""
