"""Pictures of a graph, its backward pass step by step, and why a gradient is what it is.

Nothing here changes a graph. `scene.py` says what there is to show; the rest show it.
"""

from engine.view import palette as palette
from engine.view.names import printable as printable
from engine.view.page.document import packed as packed
from engine.view.page.document import save_page as save_page
from engine.view.page.document import widget as widget
from engine.view.page.graph_json import live_graph_json as live_graph_json
from engine.view.page.stepper import Stepper, walk
from engine.view.page.update_rule import update_rule_json as update_rule_json
from engine.view.pictures.drawing import draw
from engine.view.pictures.picture import Picture
from engine.view.scene import Scene as Scene
from engine.view.stacks import is_plain_stack as is_plain_stack
from engine.view.text.paths import Explanation, explain
from engine.view.text.steps import Step, backward_steps
from engine.view.writing import number as number

# The names that are imported "as" themselves are for libraries such as nn, not for users.
__all__ = ["Explanation", "Picture", "Step", "Stepper", "backward_steps", "draw", "explain", "walk"]
