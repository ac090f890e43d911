"""`draw`: still pictures, which Graphviz inks. Start at `drawing.py`."""
