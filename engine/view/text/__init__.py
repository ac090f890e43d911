"""`explain` and `backward_steps`: the backward pass in writing."""
