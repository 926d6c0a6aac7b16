"""Numbers as people type them in a table: with a decimal comma, or with marks between thousands."""

import re

import numpy as np
import pandas as pd

from netgames_env.networks.files.table import is_number, problem

_GROUPED = re.compile(
    r"[1-9]\d{0,2}(?P<mark>[.,'\s])\d{3}(?P<more_groups>(?P=mark)\d{3})*(?P<decimals>(?!(?P=mark))[.,]\d+)?"
)


def _ungrouped(numbers: list[str]) -> list[str]:
    """Drop a mark between thousands, where some number shows that it is no decimal mark: 1,200.5 or 1.200.000."""
    mark_of = {}  # the numbers that may be in groups of three digits
    sure_marks = set()
    for number in numbers:
        if len(number) > 4 and (match := _GROUPED.fullmatch(number)):
            mark_of[number] = match["mark"]
            if match["mark"] not in ".," or match["more_groups"] or match["decimals"]:
                sure_marks.add(match["mark"])
    for mark in sure_marks & set(".,"):
        for number in numbers:
            if mark in number and mark_of.get(number) != mark:
                raise ValueError(f"{mark!r} parts thousands in some weights, but not in {number!r}. Write all alike.")
    return [number.replace(mark_of[number], "") if mark_of.get(number) in sure_marks else number for number in numbers]


def read_weights(column: np.ndarray, lines: np.ndarray, separator: str) -> np.ndarray:
    """Return a column's weights. `lines` has each cell's line, for messages."""
    codes, found = pd.factorize(column)
    texts = _ungrouped([text.strip() for text in found])

    def refuse(code: int, cause: str) -> ValueError:
        return problem(lines[np.argmax(codes == code)], f"the weight {cause}")

    for code, text in enumerate(texts):
        if not text:
            raise refuse(code, "is empty. Fill it in, or remove the link.")
        if not is_number(text) or text.startswith("-"):
            remedy = "Correct it, or leave out the weight option."
            raise refuse(code, f"{text!r} must be a number that is not negative. {remedy}")
    if separator == ";" or any("," in text for text in texts):
        # A mark before exactly three digits may part thousands, unless other weights show it to be the decimal one.
        for mark in ",.":
            marked = [code for code, text in enumerate(texts) if mark in text]
            if marked and all(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", texts[code]) for code in marked):
                remedy = f"Remove the {mark!r}, or add a fourth decimal."
                raise refuse(marked[0], f"{texts[marked[0]]!r} may be a fraction or thousands. {remedy}")
    return np.array([float(text.replace(",", ".")) for text in texts])[codes]
