"""Pages on which a model trains: `playground` for one, and `lab` for a choice of them.

Both take rows from `data.py`, models from `model.py`, and optimizers from `settings.py`.
"""
