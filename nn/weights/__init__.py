"""Naming a network's weights as it is built, and finding them again."""
