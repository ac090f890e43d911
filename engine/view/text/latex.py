"""Names and numbers in the LaTeX that pdfLaTeX, MathJax and KaTeX all read alike."""

import re
import unicodedata
from html.entities import codepoint2name

NAMED_AS_IN_HTML = "ΓΔΘΛΞΠΣΥΦΨΩαβγδζηθικλμνξπρστυχψω×∇"  # For example, &alpha; is \alpha.
NEED_A_BACKSLASH = "{}_#%&$ "
COMMANDS = {
    **{sign: "\\" + codepoint2name[ord(sign)] for sign in NAMED_AS_IN_HTML},
    **{sign: "\\" + sign for sign in NEED_A_BACKSLASH},
    "ϵ": r"\epsilon",
    "ε": r"\varepsilon",
    "ϕ": r"\phi",
    "φ": r"\varphi",
    "ℓ": r"\ell",
    "∂": r"\partial",
    "∞": r"\infty",
    "·": r"\cdot",
    "−": "-",
    "′": "'",
    "″": "''",
    "\\": r"\backslash",
    "^": r"\wedge",
    "~": r"\sim",
    "…": r"\ldots",
}
ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot", "\u0308": "ddot"}
SCRIPTS = {"<super>": "^", "<sub>": "_"}

PIECE = re.compile(
    r"\w[\u0300-\u036f]"  # a letter with an accent,
    r"|[A-Za-z0-9]+(?![\u0300-\u036f])"  # or a word up to any such letter,
    r"|."  # or any other sign
)
WORDS = re.compile(r"([A-Za-z ,.]+)")


def derivative(above: str, below: str) -> str:
    return rf"\frac{{\partial {name(above)}}}{{\partial {name(below)}}}"


def name(text: str) -> str:
    """The text as typed. It is set as mathematics, since the three differ on what text may hold."""
    if len(text) == 1:
        return character(text)  # A lone letter is set in italics, as a variable is.
    return "".join(map(piece, PIECE.findall(text)))


def sentence(text: str) -> str:
    """Words as text, and any names and signs among them as mathematics."""
    parts = []
    for part in WORDS.split(text):
        if WORDS.fullmatch(part):
            parts.append(rf"\text{{{part}}}")
        else:
            parts.append(name(part))
    return "".join(parts)


def piece(text: str) -> str:
    """Only plain letters may stand in \\mathrm: with Unicode fonts, a PDF would lose the rest."""
    return rf"\mathrm{{{text}}}" if text.isascii() and text.isalnum() else character(text)


def character(c: str) -> str:
    """One character, with any accent that it has."""
    letter, *marks = list(unicodedata.normalize("NFD", c))  # This takes x̂ apart into x and a hat.
    if len(marks) == 1 and marks[0] in ACCENTS:
        accent = ACCENTS[marks[0]]
        return rf"\{accent}{{{character(letter)}}}"
    if c.isascii() and (c.isalnum() or c in "[]"):
        return c
    if c.isascii() or c in COMMANDS:
        # The braces keep a sign from being spaced as an operator, or joining its neighbour.
        return "{" + COMMANDS.get(c, c) + "}"
    # Unicode describes ² as "<super> 0032", and its form NFKC is the plain 2.
    tag, _, _ = unicodedata.decomposition(c[0]).partition(" ")
    if tag in SCRIPTS:
        plain = "".join(map(character, unicodedata.normalize("NFKC", c)))
        return "{}" + SCRIPTS[tag] + "{" + plain + "}"
    return rf"\text{{{c}}}"


def numbers(text: str) -> str:
    """Numbers as Python writes them, with powers of ten, inf and nan as a book would."""
    text = re.sub(r"e([+-]\d+)", power_of_ten, text)
    return text.replace("inf", r"\infty").replace("nan", r"\mathrm{nan}")


def power_of_ten(match: re.Match[str]) -> str:
    exponent = int(match.group(1))
    return rf"{{\times}}10^{{{exponent}}}"
