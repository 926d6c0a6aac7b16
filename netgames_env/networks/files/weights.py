"""Numbers as people type them in a table: with a decimal comma, or with marks between thousands."""

import re

import numpy as np
import pandas as pd

from netgames_env.networks.files.table import is_number, problem

_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


def _ungrouped(numbers: list[str]) -> list[str]:
    """Drop a mark between thousands, where some number shows that it is no decimal mark: 1,200.5 or 1.200.000."""
    grouped = {number: match for number in numbers if len(number) > 4 and (match := _GROUPED.fullmatch(number))}
    marks = {match[1] for match in grouped.values() if match[1] not in ".," or match[2] or match[3]}
    for mark in marks & set(".,"):
        for number in numbers:
            if mark in number and not (number in grouped and grouped[number][1] == mark):
                raise ValueError(f"{mark!r} parts thousands in some weights, but not in {number!r}. Write all alike.")
    return [n.replace(grouped[n][1], "") if n in grouped and grouped[n][1] in marks else n for n in numbers]


def read_weights(column: np.ndarray, lines: np.ndarray, separator: str) -> np.ndarray:
    codes, found = pd.factorize(column)
    texts = _ungrouped([text.strip() for text in found])

    def refuse(code: int, cause: str) -> ValueError:
        return problem(lines[np.argmax(codes == code)], f"the weight {texts[code]!r} {cause}")

    for code, text in enumerate(texts):
        if not text:
            raise problem(lines[np.argmax(codes == code)], "the weight is empty. Fill it in, or remove the link.")
        if not is_number(text) or text.startswith("-"):
            raise refuse(code, "must be a number that is not negative. Correct it, or leave out the weight option.")
    # A mark before exactly three digits may part thousands, unless other weights show it to be the decimal one.
    for mark in ",." if separator == ";" or any("," in text for text in texts) else "":
        marked = [code for code, text in enumerate(texts) if mark in text]
        if marked and all(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", texts[code]) for code in marked):
            raise refuse(marked[0], f"may be a fraction or thousands. Remove the {mark!r}, or add a fourth decimal.")
    return np.array([float(text.replace(",", ".")) for text in texts])[codes]
