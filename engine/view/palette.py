"""The colours of every picture and plot: Okabe and Ito's, which survive colour blindness."""

import math

BLUE, VERMILLION, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
ORANGE, SKY, YELLOW = "#e69f00", "#56b4e9", "#f0e442"
INK, GREY, WHITE = "#1b1f24", "#6e7781", "#ffffff"

SERIES = (BLUE, VERMILLION, GREEN, PURPLE, ORANGE, SKY, INK, YELLOW)


def tint(colour: str, strength: float) -> str:
    """From white, at 0, to the colour itself, at 1."""
    channels = (255 + (channel - 255) * strength for channel in bytes.fromhex(colour[1:]))
    return "#" + bytes(map(round, channels)).hex()


def signed(x: float) -> str:
    """Blue for a positive number, vermillion for a negative one."""
    return BLUE if x > 0 else VERMILLION if x < 0 else GREY


def size(x: float, largest: float) -> float:
    """|x| from 0 to 1. The square root keeps a tenth of the largest well in sight."""
    return math.sqrt(abs(x) / largest) if abs(x) < largest else 1.0


def shade(x: float, largest: float) -> str:
    """A background for text, in which hue gives a number's sign and depth its size."""
    if x == 0:
        return WHITE
    return tint(signed(x), 0.04 + 0.5 * size(x, largest))


KINDS = {"input": tint(GREEN, 0.25), "parameter": tint(YELLOW, 0.55), "result": tint(GREY, 0.14)}
