"""What the page must know of a watched function, as JSON: a `Trace` of `web/types.js`."""

import operator
from collections import Counter
from collections.abc import Sequence
from numbers import Real

from engine.value import Value, as_value
from engine.view.names import printable
from engine.view.page.cells_json import Json
from engine.view.page.groups import groups_json
from engine.view.scene import Detail, Scene
from engine.view.tracing.board import Board, Box
from engine.view.tracing.outline import Level, Outline, Piece
from engine.view.tracing.source import Function
from engine.view.tracing.table import Table
from engine.view.tracing.variables import Variable

SIGNS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">="}
SIGNS |= {operator.eq: "==", operator.ne: "!="}


class CodeJson:
    """A scene's outline. With no outline, it adds nothing to a page.

    A variable may hold nodes that do not lead to the root, as the other outputs of a softmax do.
    Those are the `extras`, which the page needs on its tape too.
    """

    def __init__(self, scene: Scene, detail: Detail, with_code: bool) -> None:
        self.scene = scene
        self.with_code = with_code
        self.shows_variables = scene.shows_variables(detail)
        self.index_of = {node: i for i, node in enumerate(scene.nodes)}
        self.extras: list[Value] = []
        self.extra_names: list[str] = []
        self.functions: dict[Function, int] = {}
        self.tables: list[Json] = []
        self.table_numbers: dict[tuple[Variable, ...], int] = {}
        self.box_tables: dict[Box, int] = {}  # It saves going through a long loop's variables.
        self.trace: Json = {}
        if scene.outline is not None:
            self.trace = self.outline_json(scene.outline)

    def fields(self, extra_terms: Sequence[int]) -> Json:
        """The page's `trace`, given where the extras are on its tape."""
        if not self.trace:
            return {}
        pairs = zip(self.extra_names, extra_terms, strict=True)
        extras = [{"name": name, "term": term} for name, term in pairs]
        return {"trace": self.trace | {"extras": extras}}

    def outline_json(self, outline: Outline) -> Json:
        scene = self.scene
        top = self.level_json(outline, outline.top, outline.trace.inputs)
        depths = [-1] * len(scene.nodes)
        for variable in reversed(outline.variables):  # so that the outermost comes last, and wins
            for _, node in variable.cells:
                if variable.is_named and self.index_of.get(node, -1) >= 0:
                    depths[self.index_of[node]] = variable.depth
        comparisons = []
        for test, left, right in outline.trace.comparisons:
            if isinstance(right, (Value, Real)):
                other = as_value(right)
                sides = [self.cell(left), self.cell(other)]
                outcome = test(left.data, other.item())
                comparisons.append({"sign": SIGNS[test], "sides": sides, "outcome": outcome})
        return {
            "top": top,
            "isPictured": self.shows_variables,
            "tables": self.tables,
            "functions": [self.function_json(function) for function in self.functions],
            "depths": depths,
            "groups": groups_json(outline, scene.network, self.index_of),
            "comparisons": comparisons,
        }

    def function_json(self, function: Function) -> Json:
        text = [line.expandtabs(4) for line in function.text] if self.with_code else []
        return {"name": printable(function.name), "text": text}

    def level_json(self, outline: Outline, level: Level, inputs: list[Variable]) -> Json:
        board = Board(level, inputs)
        boxes = []
        for box in board.boxes:
            boxes.append(
                {"table": self.box_table(box), "column": box.column, "closed": box.is_closed}
            )
        pieces = [self.piece_json(outline, piece, board) for piece in level.pieces]
        return {"boxes": boxes, "arrows": board.arrows, "pieces": pieces}

    def piece_json(self, outline: Outline, piece: Piece, board: Board) -> Json:
        run = piece.run
        span = outline.span(run.first, run.end)
        made = [variable for variable in run.variables if variable.table.kind == "result"]
        read = [
            source for variable in made for source in board.reads[variable] if source not in made
        ]
        piece_json: Json = {
            "first": span.start,
            "end": span.stop,
            "passes": run.passes,
            "writes": self.mentions(made, board),
            "reads": self.mentions(read, board),
        }
        if run.function is not None and run.statement is not None:
            piece_json["function"] = self.functions.setdefault(run.function, len(self.functions))
            piece_json["lines"] = [run.statement.lines.start, run.statement.lines.stop]
        if run.only_gathers:
            piece_json["gathers"] = True
        if piece.call is not None:
            piece_json["calls"] = printable(piece.call.function.name)
        if piece.inner is not None:
            piece_json["inner"] = self.level_json(outline, piece.inner, inputs=[])
        return piece_json

    def mentions(self, variables: list[Variable], board: Board) -> list[Json]:
        """The box and the table of each variable. Several that share a box go as the whole box."""
        variables = list(dict.fromkeys(variables))
        counts = Counter(board.place_of[variable] for variable in variables)
        tables = {}
        for variable in variables:
            place = board.place_of[variable]
            if counts[place] > 1:
                tables[place] = self.box_table(board.boxes[place])
            else:
                tables[place] = self.table([variable], variable.title, variable.table, [])
        return [{"box": place, "table": table} for place, table in tables.items()]

    def box_table(self, box: Box) -> int:
        if box not in self.box_tables:
            self.box_tables[box] = self.table(box.variables, box.title, box.table, box.row_names)
        return self.box_tables[box]

    def table(
        self, variables: list[Variable], title: str, table: Table, row_names: list[str]
    ) -> int:
        """The place in `tables` of the one for these variables, which is added if it is new."""
        key = tuple(variables)
        if key not in self.table_numbers:
            self.table_numbers[key] = len(self.tables)
            self.note_extras(variables, table)
            rows = [[c if isinstance(c, str) else self.cell(c) for c in row] for row in table.rows]
            fields = {"title": printable(title), "shape": table.shape, "kind": table.kind}
            self.tables.append(fields | {"rows": rows, "rowNames": row_names})
        return self.table_numbers[key]

    def note_extras(self, variables: list[Variable], table: Table) -> None:
        """Give those of a table's cells that are not in the graph the names of their variables."""
        extras = {node for node in table.cells if node not in self.index_of}
        if not extras:
            return
        for variable in variables:
            for path, node in variable.cells:
                if node in extras:
                    self.cell(node, variable.name_of(path, variable.rank))

    def cell(self, node: Value, name: str = "") -> int:
        """A node's place in the graph. The extras count down from -1."""
        if node not in self.index_of:
            self.extras.append(node)
            self.extra_names.append(printable(name))
            self.index_of[node] = -len(self.extras)
        return self.index_of[node]
