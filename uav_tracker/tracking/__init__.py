"""Boxes and stamps in, identities out."""
