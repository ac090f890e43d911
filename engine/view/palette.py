"""The colours of every picture and plot: Okabe and Ito's, which survive colour blindness."""

import math

BLUE = "#0072b2"
VERMILLION = "#d55e00"
GREEN = "#009e73"
PURPLE = "#cc79a7"
ORANGE = "#e69f00"
SKY = "#56b4e9"
YELLOW = "#f0e442"
INK = "#1b1f24"
GREY = "#6e7781"
WHITE = "#ffffff"

SERIES = (BLUE, VERMILLION, GREEN, PURPLE, ORANGE, SKY, INK, YELLOW)


def tint(colour: str, strength: float) -> str:
    """From white, at 0, to the colour itself, at 1."""
    tinted = "#"
    for channel in bytes.fromhex(colour.removeprefix("#")):  # red, green and blue, up to 255
        level = round(255 + (channel - 255) * strength)
        tinted += f"{level:02x}"
    return tinted


def signed(x: float) -> str:
    """Blue for a positive number, vermillion for a negative one."""
    if x > 0:
        return BLUE
    if x < 0:
        return VERMILLION
    return GREY


def size(x: float, largest: float) -> float:
    """|x| from 0 to 1. The square root keeps a tenth of the largest well in sight."""
    return math.sqrt(abs(x) / largest) if abs(x) < largest else 1.0


def shade(x: float, largest: float) -> str:
    """A background for text, in which hue gives a number's sign and depth its size."""
    if x == 0:
        return WHITE
    strength = 0.04 + 0.5 * size(x, largest)  # Even the deepest must be pale enough for dark text.
    return tint(signed(x), strength)


KINDS = {"input": tint(GREEN, 0.25), "parameter": tint(YELLOW, 0.55), "result": tint(GREY, 0.14)}
