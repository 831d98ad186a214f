"""Texts, images and wide sparse rows as vectors."""
