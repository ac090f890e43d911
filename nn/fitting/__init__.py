"""`fit` and `predict`: all that stands around the loop in `nn/training.py`."""
