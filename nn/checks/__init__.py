"""Checks on what users pass in: arguments, tables, the parts of a network, and its outputs."""
