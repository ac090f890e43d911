"""`fit` and `predict`: all that stands around the loop in `nn/training.py`.

fit.py         the options, and the loop over epochs; `data.py` checks what it is given
run.py         the batches, and the model and loss as the loop gets them; `rows.py` runs one row
guards.py      refuses a model whose weights would not all be trained
meaning.py     what the outputs mean; it leans on `notes.py`, `targets.py` and `logits.py`
prediction.py  `predict`, `predict_proba` and `accuracy`; `evaluation.py` gets their numbers
native.py      the same with `jit=True`; `row_loss.py` gives it the function to record
"""
