import numpy as np
import pytest

import nn
from engine import Value


@pytest.mark.parametrize("token", [1, 1.0, np.int64(1), Value(1)], ids=repr)
def test_a_look_up_equals_a_layer_on_the_one_hot_vector(token):
    table = nn.Embedding(3, 2, seed=0)
    layer = nn.Layer.from_weights(np.transpose(table.weights), activation="linear")
    assert [v.data for v in table(token)] == [v.data for v in layer([0, 1, 0])]
    sum(table(token)).backward()
    assert [p.grad for p in table.parameters()] == [0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("token", "error"), [(-1, ValueError), (3, ValueError), (0.5, ValueError), ([1], TypeError)]
)
def test_a_bad_token_is_named(token, error):
    with pytest.raises(error, match=r"token id.*got"):
        nn.Embedding(3, 2)(token)
