"""Names and numbers in the LaTeX that pdfLaTeX, MathJax and KaTeX all read alike."""

import re
import unicodedata
from html.entities import codepoint2name

NAMED_AS_IN_HTML = "ΓΔΘΛΞΠΣΥΦΨΩαβγδζηθικλμνξπρστυχψω×∇"
COMMANDS = {sign: "\\" + codepoint2name[ord(sign)] for sign in NAMED_AS_IN_HTML}
COMMANDS |= {"ϵ": r"\epsilon", "ε": r"\varepsilon", "ϕ": r"\phi", "φ": r"\varphi", "ℓ": r"\ell"}
COMMANDS |= {"∂": r"\partial", "∞": r"\infty", "·": r"\cdot", "−": "-", "′": "'", "″": "''"}
COMMANDS |= {"\\": r"\backslash", "^": r"\wedge", "~": r"\sim", "…": r"\ldots"}
COMMANDS |= {sign: "\\" + sign for sign in "{}_#%&$ "}
ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot", "\u0308": "ddot"}
SCRIPTS = {"<super>": "^", "<sub>": "_"}


def derivative(above: str, below: str) -> str:
    return rf"\frac{{\partial {name(above)}}}{{\partial {name(below)}}}"


def name(text: str) -> str:
    """The text as typed. It is set as mathematics, since the three differ on what text may hold."""
    # A letter with an accent, or a word up to any such letter, or any other sign.
    pieces = re.findall(r"\w[\u0300-\u036f]|[A-Za-z0-9]+(?![\u0300-\u036f])|.", text)
    return character(text) if len(text) == 1 else "".join(map(piece, pieces))


def sentence(text: str) -> str:
    """Words as text, and any names and signs among them as mathematics."""
    parts = re.split(r"([A-Za-z ,.]+)", text)
    return "".join(rf"\text{{{part}}}" if i % 2 else name(part) for i, part in enumerate(parts))


def piece(text: str) -> str:
    """Only plain letters may stand in \\mathrm: with Unicode fonts, a PDF would lose the rest."""
    return rf"\mathrm{{{text}}}" if text.isascii() and text.isalnum() else character(text)


def character(c: str) -> str:
    letter, *marks = list(unicodedata.normalize("NFD", c))
    if len(marks) == 1 and marks[0] in ACCENTS:
        return rf"\{ACCENTS[marks[0]]}{{{character(letter)}}}"
    # The braces keep a sign from being spaced as an operator, or joining its neighbour.
    if c.isascii() and (c.isalnum() or c in "[]"):
        return c
    if c.isascii() or c in COMMANDS:
        return f"{{{COMMANDS.get(c, c)}}}"
    if script := SCRIPTS.get(unicodedata.decomposition(c[0]).partition(" ")[0]):
        return f"{{}}{script}{{{''.join(map(character, unicodedata.normalize('NFKC', c)))}}}"
    return rf"\text{{{c}}}"


def numbers(text: str) -> str:
    """Numbers as Python writes them, with powers of ten, inf and nan as a book would."""
    text = re.sub(r"e([+-]\d+)", lambda power: rf"{{\times}}10^{{{int(power[1])}}}", text)
    return text.replace("inf", r"\infty").replace("nan", r"\mathrm{nan}")
