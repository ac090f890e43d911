"""Pages on which a model trains: `playground` for one, and `lab` for a choice of them.

Both take their models from `recording.py`, and their optimizers from `settings.py`.
"""
