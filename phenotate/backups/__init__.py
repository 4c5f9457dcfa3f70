"""Backing up and restoring an installation, on either database."""
