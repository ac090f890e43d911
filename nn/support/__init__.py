"""What the models and the training loop lean on. None of it is needed to follow them.

arguments.py, tables.py     check what users pass in
building.py, parts.py       make and name a network's weights, and find them again
fitting.py, run.py          `fit`: its options, batches and progress bar
guards.py                   stop a run that would go wrong silently
meaning.py, prediction.py   what a model's outputs mean, and the predictions that follow
storage.py, blueprint.py    model files
native.py, playground.py    the bridges to `engine.jit` and to the live page
recordable.py               lets both record a loss that branches on its target
"""
