"""`walk`: the live page. `briefing.py` tells it about a graph, and its script is in `web/`."""
