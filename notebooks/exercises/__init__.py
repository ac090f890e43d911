"""Marks the course's exercises. The answers are in this folder, so look away."""

from collections.abc import Callable
from typing import Any

from exercises import own_engine, questions, sequences
from exercises.lines import students_lines
from exercises.marking import NotYet, has_gap
from exercises.questions import mystery as mystery

# Each takes the answer, and raises NotYet if it is not right.
MARKERS: dict[str, Callable[[Any], None]] = questions.MARKERS | own_engine.MARKERS
MARKERS |= sequences.MARKERS


def check(exercise: str, *answers: Any) -> None:
    """Say whether an answer is right and, if it is not, give a hint."""
    print(verdict(str(exercise), answers[0] if len(answers) == 1 else answers))


def verdict(exercise: str, answer: Any) -> str:
    if exercise not in MARKERS:
        return f'Name the exercise first, as in check("1.1", answer). There is no {exercise:.40}.'
    if has_gap(answer):
        return "Not answered yet: replace each ... and run the cell again."
    try:
        MARKERS[exercise](answer)
    except Exception as error:  # the answer is the student's code, and may raise anything
        for earlier, work in own_engine.built_on(exercise, answer):
            if verdict(earlier, work) != "Correct.":
                return f"Not yet. This builds on an earlier step, {earlier}. Get that right first."
        return "\n".join([f"Not yet. {hint_for(error)}", *students_lines(error)])
    return "Correct."


def hint_for(error: Exception) -> str:
    if isinstance(error, NotYet):
        return str(error)
    hint = f"Trying your answer raised {type(error).__name__}: {error}"
    if (
        isinstance(error, AttributeError)
        and error.name == "data"
        and isinstance(error.obj, (int, float))
    ):
        hint += "\nA plain number came where a node was wanted, so look at the code that made it."
        hint += f"\n{own_engine.CUT}"
    return hint
