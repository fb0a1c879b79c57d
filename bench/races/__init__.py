"""The rows of peers.py, a module for each job, and what runs and shows them."""
