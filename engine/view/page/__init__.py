"""`walk`: the live page. `graph_json.py` tells it about a graph, and its script is in `web/`."""
