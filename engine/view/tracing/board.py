"""`Board`: a level as boxes and arrows, which both the still picture and the page draw."""

from dataclasses import dataclass, field

from engine.view.tracing.outline import Level, Piece
from engine.view.tracing.table import GAP, Table
from engine.view.tracing.variables import Variable
from engine.view.writing import ranked

MOST_UNROLLED = 8  # Loops that would make more boxes than this are rolled up.
MOST_WEIGHTS = 64  # A box with more weights than this shows only its name and shape.


@dataclass(eq=False)
class Box:
    """One variable or, rolled up, all that one statement left under one name."""

    variables: list[Variable]
    title: str
    table: Table
    row_names: list[str] = field(default_factory=list)  # the number of each row's pass
    is_closed: bool = False  # whether it is too large to show its cells
    column: int = 0


class Board:
    """The boxes of a level, in columns. An arrow goes from a box to each that was made from it."""

    def __init__(self, level: Level, inputs: list[Variable]) -> None:
        """The `inputs` get boxes even if nothing reads them."""
        own = []
        self.reads: dict[Variable, list[Variable]] = {}
        for piece in level.pieces:
            for variable in piece.run.variables:
                own.append(variable)
                self.reads[variable] = sources_of(variable, piece, level)
        read = [source for sources in self.reads.values() for source in sources]
        from_outside = [source for source in (*inputs, *read) if source not in self.reads]

        self.boxes = [box_for(group, inputs) for group in grouped([*from_outside, *own])]
        self.place_of = {v: k for k, box in enumerate(self.boxes) for v in box.variables}
        arrows = []
        for variable, sources in self.reads.items():
            arrows += [(self.place_of[source], self.place_of[variable]) for source in sources]
        # An arrow to the same or an earlier box goes on to the next pass of a loop.
        self.arrows = list(dict.fromkeys(arrows))
        self.choose_columns()

    def choose_columns(self) -> None:
        """A box comes just after the last that it reads. One that reads none waits till needed."""
        boxes = self.boxes
        onward = sorted((source, target) for source, target in self.arrows if source < target)
        for source, target in onward:
            boxes[target].column = max(boxes[target].column, boxes[source].column + 1)
        targets = {target for _, target in onward}
        first_need: dict[int, int] = {}
        for source, target in onward:
            if source not in targets:
                column = boxes[target].column
                first_need[source] = min(first_need.get(source, column), column)
        for source, column in first_need.items():
            boxes[source].column = column - 1


def sources_of(variable: Variable, piece: Piece, level: Level) -> list[Variable]:
    """The variables that this one was computed from, with no other variable in between."""
    sources: dict[Variable, None] = {}
    reached = [node for _, node in variable.cells]
    seen = {node.born for node in reached}
    for node in reached:  # The list grows as we go.
        is_own = node.born > piece.run.first
        gathered = [each for each in piece.run.gathered if node.born in each.births]
        home = gathered[-1] if gathered else level.home_of(node)
        # An outer level's name for one of this piece's own results is given only later.
        if is_own and home is not None and home.depth < variable.depth:
            home = None
        if home is not None and home is not variable:
            sources[home] = None
        elif is_own:
            for input in node.inputs:
                if input.born not in seen:
                    seen.add(input.born)
                    reached.append(input)
    return list(sources)


def grouped(variables: list[Variable]) -> list[list[Variable]]:
    """The variables for each box."""
    alike: dict[object, list[Variable]] = {}
    for variable in dict.fromkeys(variables):
        alike.setdefault(family_of(variable), []).append(variable)
    repeated = [group for group in alike.values() if len(group) > 1 and not is_one_thing(group[0])]
    is_rolled = sum(map(len, repeated)) > MOST_UNROLLED

    groups: dict[object, list[Variable]] = {}
    for variable in dict.fromkeys(variables):
        key = family_of(variable) if is_rolled or is_one_thing(variable) else variable
        groups.setdefault(key, []).append(variable)
    return list(groups.values())


def family_of(variable: Variable) -> object:
    """What the variables have in common that one statement makes under one name."""
    if variable.statement is None:
        return variable
    return variable.statement, variable.name


def is_one_thing(variable: Variable) -> bool:
    """Whether its family is one box even in a short loop: a list that grows, or plain numbers."""
    _, node = variable.cells[0]
    return bool(variable.index) or (node.op is None and not variable.is_named)


def box_for(variables: list[Variable], inputs: list[Variable]) -> Box:
    first = variables[0]
    if len(variables) == 1:
        table = first.table
        is_closed = table.kind != "result" and first not in inputs and table.size > MOST_WEIGHTS
        return Box(variables, first.title, table, is_closed=is_closed)

    title = ranked(first.name, first.rank)
    if len({variable.index for variable in variables}) == len(variables):
        cells = [((*v.index, *path), node) for v in variables for path, node in v.cells]
        if any(isinstance(key, int) and key > 0 for key in first.index):
            title = f"{first.title}, {GAP}"  # The box does not start where its container does.
        return Box(variables, title, Table(cells))

    # It gets a row for each pass.
    cells = []
    for k, variable in enumerate(variables):
        cells += [((k, i), node) for i, (_, node) in enumerate(variable.cells)]
    table = Table(cells, first.is_gathered)
    names = pass_names(variables)
    row_names = [GAP if key is None else names[int(key[0])] for key in table.row_keys]
    return Box(variables, title, table, row_names)


def pass_names(variables: list[Variable]) -> list[str]:
    """The number of each one's pass, such as "3" or "2.1", or failing that its place."""
    names = [".".join(map(str, variable.passes)) for variable in variables]
    if len(set(names)) == len(names):
        return names
    return [str(k + 1) for k in range(len(variables))]
