"""Offers a backend to agents in other processes."""
