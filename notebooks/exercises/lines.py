"""Finding the student's own lines among the calls that led to an error."""

import linecache
import sys
import traceback

NOT_THE_STUDENTS = {"exercises", "engine", "nn", "numpy", *sys.stdlib_module_names}
MOST_LINES = 3


def students_lines(error: BaseException) -> list[str]:
    """The last few of those lines, each with its place. The error arose in the last one."""
    places = {}
    for frame, number in traceback.walk_tb(error.__traceback__):
        package = frame.f_globals.get("__name__", "").split(".")[0]
        if package not in NOT_THE_STUDENTS:
            code = frame.f_code
            text = linecache.getline(code.co_filename, number).strip()
            # A line shows once, though a comprehension or a recursion gives it several frames.
            places[code.co_filename, number] = f"  your line {number}: {text}".removesuffix(": ")
    if not places and error.__context__:  # An Op raises its own error in place of its rule's.
        return students_lines(error.__context__)
    return list(places.values())[-MOST_LINES:]
