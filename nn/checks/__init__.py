"""Checks on what users pass in: single arguments, and tables of data."""
