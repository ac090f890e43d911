"""Learn XOR from random weights. Run it with `python -m nn.xor`, and copy it to start your own."""

import argparse
from pathlib import Path

import engine
import nn

X = [[0, 0], [0, 1], [1, 0], [1, 1]]
Y = [0, 1, 1, 0]


def network(seed: int) -> nn.MLP:
    # Two hidden units can do XOR, but often get stuck. With eight, some pair starts out well.
    return nn.MLP(2, [8, 2], activation="tanh", seed=seed)


def train(seed: int = 0) -> tuple[nn.MLP, nn.History]:
    """Fit a new network to the truth table, with softmax cross-entropy."""
    model = network(seed)
    optimizer = nn.SGD(model.parameters(), lr=0.5, momentum=0.8)
    # For each epoch `fit` runs the loop in training.py: loss, backward, step.
    history = nn.fit(model, X, Y, loss=nn.cross_entropy, optimizer=optimizer, epochs=60)
    return model, history


def candidate(layers: int, units: int, activation: str) -> nn.MLP:
    """One network of the lab: so many hidden layers, of so many units each."""
    return nn.MLP(2, [units] * layers + [2], activation, seed=0)


def write_pictures(model: nn.MLP, folder: Path) -> None:
    """Save one example's graph, its backward pass to step through, and pages to train on."""
    # The example is (1, 1), since an input of 0 would give its weights no gradient.
    loss = nn.cross_entropy(model(X[3]), Y[3])
    loss.backward()
    folder.mkdir(parents=True, exist_ok=True)
    engine.draw(loss).save(folder / "graph.svg")
    engine.walk(loss).save(folder / "walk.html")
    nn.playground(model, X, Y, lr=0.5).save(folder / "playground.html")
    activations = ["tanh", "relu", "sigmoid", "linear"]
    choices = {"layers": [1, 0, 2, 6], "units": [4, 1, 2, 8], "activation": activations}
    nn.lab(candidate, {"XOR": (X, Y)}, choices).save(
        folder / "lab.html",
        title="Which networks can learn XOR?",
        text="Choose the hidden layers, guess, and press Train. Which is the smallest that can?",
    )
    print(f"\nWrote graph.svg, walk.html, playground.html and lab.html in {folder}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m nn.xor", description="Learn XOR.")
    parser.add_argument("--seed", type=int, default=0, help="picks the starting weights")
    parser.add_argument("--out", type=Path, metavar="DIR", help="also write pictures here")
    args = parser.parse_args()

    model, history = train(args.seed)
    print(model, "\n\nepoch    loss")
    for epoch in (1, *range(10, len(history.loss) + 1, 10)):
        print(f"{epoch:5}  {history.loss[epoch - 1]:.4f}")

    print("\nx0 x1  XOR  predicted    P(0)    P(1)")
    rows = zip(X, Y, nn.predict(model, X), nn.predict_proba(model, X), strict=True)
    for (x0, x1), target, predicted, (p0, p1) in rows:
        print(f"{x0:2} {x1:2}  {target:3}  {predicted:9}  {p0:.4f}  {p1:.4f}")

    if args.out:
        write_pictures(network(args.seed), args.out)  # untrained, so that its gradients are large


if __name__ == "__main__":
    main()
