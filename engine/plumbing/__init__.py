"""The edge cases of the core, kept apart so that the mathematics reads plainly.

value_base.py  comparing and printing a Value, and the rest of Python's protocols
coercion.py    what counts as a number
floats.py      overflow and nan
two_way.py     functions that take numbers and Values alike
mistakes.py    mistakes that would otherwise give a wrong answer, or a puzzling error
shapes.py      numbers inside lists, dicts and arrays
slopes.py      local derivatives as Values, for a gradient that is differentiated again
nesting.py     one derivative inside another
copying.py     copying and pickling a deep graph; pickles.py opens those of earlier releases
errors.py      errors that say more, and work that Ctrl-C cannot leave half done

`objects.py` and `units.py` serve the pictures, jit and `nn`. `other_engines.py` lets `gradcheck`
work with a reader's own class of values.
"""
