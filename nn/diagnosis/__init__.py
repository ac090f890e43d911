"""`diagnose`: `survey.py` measures a network, and `report.py` says what the numbers mean."""
