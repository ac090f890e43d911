"""Pages on which a model trains."""
