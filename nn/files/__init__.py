"""Model files. `load` gives the model as it was saved, and changes nothing but the model.

storage.py    `save` and `load`: the file on the disk
saving.py     from a model to a file's entries; `loading.py` goes the other way
blueprint.py  the file's "model" entry: the layers and their weights
writer.py     the "state" entry: all the other data that a model holds; `reader.py` reads it
kinds.py      the types of data that a file can hold; `arrays.py` adds NumPy's and pandas'
comparing.py  whether what was read back is what was written
changes.py    what `load` will do to a model, gathered first and then done all at once
older.py      files of versions 1 to 3
"""
