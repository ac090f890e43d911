"""Pages on which a model trains: `playground` for one, and `lab` for a choice of them.

Both take rows from `data.py`, models from `model.py`, optimizers from `settings.py`, and the
words for classes and tokens from `words.py`. `watching.py` finds the variables of a model.
"""
