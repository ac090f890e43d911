"""`diagnose`: `survey.py` measures a network, and `findings.py` says what the numbers mean."""
