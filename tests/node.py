"""Running the page's modules in Node, where there is no DOM."""

import base64
import json
import shutil
import subprocess
import zlib

from tests.conftest import ROOT, lacking

WEB = (ROOT / "engine/view/page/web").as_uri()


def in_node(script, given=None):
    """What the body of a function returns. It has `given`, and the modules' main names."""
    if not (node := shutil.which("node")):
        lacking("Node on PATH")
    source = f"""
        import {{ Batch }} from "{WEB}/numbers/batch.js";
        import {{ adviceOn }} from "{WEB}/training/advice.js";
        import {{ Adviser }} from "{WEB}/training/adviser.js";
        import {{ Diagnosis }} from "{WEB}/training/findings.js";
        import {{ asPython }} from "{WEB}/training/weights.js";
        import {{ State }} from "{WEB}/training/state.js";
        import {{ Tape }} from "{WEB}/numbers/tape.js";
        const given = {json.dumps(given)};
        console.log(JSON.stringify(await (() => {{ {script} }})()));"""
    command = [node, "--input-type=module"]
    done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


def on_state(stepper, script):
    """The same, with the `state` of a playground or a lab, and ways to train it and read it."""
    lab = dict(stepper.page["lab"])
    if "packed" in stepper.page:
        lab["models"] = json.loads(zlib.decompress(base64.b64decode(stepper.page["packed"])))
    helpers = """
        const state = new State(given), seen = () => adviceOn(state)?.text ?? "";
        const train = (steps) => { while (steps-- && !state.trainer.step()); return state.trainer };
        const weights = () =>
            [...state.graph.numbers.slice(state.data.rows[0].length, state.model.leaves)];"""
    return in_node(helpers + script, lab)
