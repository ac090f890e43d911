"""Watching a function as it runs, to learn which statement and variable each node belongs to.

A finished graph has forgotten its variables, loops and calls. But every node has a serial number,
`born`, so a statement owns all the numbers that were given out while it ran.

`trace.py` calls the function, `watcher.py` follows it line by line, `source.py` reads its text and
`variables.py` its variables. `outline.py` arranges all that in levels, and `board.py` in boxes.
"""
