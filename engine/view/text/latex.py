"""Names and numbers in the LaTeX that pdfLaTeX, MathJax and KaTeX all read alike."""

import re
import unicodedata

GREEK = {
    letter: "\\" + unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").title()
    for letter in "ΓΔΘΛΞΠΣΥΦΨΩαβγδεζηθικλμνξπρστυφχψω"
}
COMMANDS = {
    **{letter: name if letter.isupper() else name.lower() for letter, name in GREEK.items()},
    **{sign: "\\" + sign for sign in "{}_#%&$ "},
    **{"\\": r"\backslash", "^": r"\wedge", "~": r"\sim", "−": "-", "·": r"\cdot"},
    **{"∂": r"\partial", "×": r"\times", "…": r"\ldots", "′": "'", "″": "''", "ŷ": r"\hat{y}"},
}
SCRIPTS = {"<super>": "^", "<sub>": "_"}


def derivative(above: str, below: str) -> str:
    return rf"\frac{{\partial {name(above)}}}{{\partial {name(below)}}}"


def name(text: str) -> str:
    """The text as typed. It is set as mathematics, since the three differ on what text may hold."""
    written = "".join(map(character, text))
    return written if len(text) == 1 else rf"\mathrm{{{written}}}"


def character(c: str) -> str:
    # The braces keep a sign from being spaced as an operator, or joining its neighbour.
    if c.isascii() and (c.isalnum() or c in "[]"):
        return c
    if c.isascii() or c in COMMANDS:
        return f"{{{COMMANDS.get(c, c)}}}"
    if script := SCRIPTS.get(unicodedata.decomposition(c).partition(" ")[0]):
        return f"{{}}{script}{{{''.join(map(character, unicodedata.normalize('NFKC', c)))}}}"
    return rf"\text{{{c}}}"


def numbers(text: str) -> str:
    """Numbers as Python writes them, with powers of ten, inf and nan as a book would."""
    text = re.sub(r"e([+-]\d+)", lambda power: rf"{{\times}}10^{{{int(power[1])}}}", text)
    return text.replace("inf", r"\infty").replace("nan", r"\mathrm{nan}")
