"""Simulated people and work, stored in a separate data directory."""
