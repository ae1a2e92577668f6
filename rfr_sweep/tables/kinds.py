"""What a column is, judged by its name and its cells."""

import re
from enum import Enum

import numpy as np
import pandas as pd

from rfr_sweep.tables.cells import Column
from rfr_sweep.tables.names import COUNTER, ROW_LABEL, UNNAMED
from rfr_sweep.variables import Floats

MOST_CATEGORIES = 30
TRUTHS = ("false", "true")

_USUAL_STEP = 2  # between serial numbers, at most
_FEW_NUMBERS = 10

# Such as 1,040.0, $12 or 45%. They are refused, but they show that their column is not text.
_DRESSED_NUMBER = re.compile(
    r"[-+(]?[$€£¥]?\s?[-+]?(\d{1,3}([,.'’\s]\d{3})+([.,]\d+)?|\d*[.,]?\d+([eE][-+]?\d+)?)"
    r"\s?[%$€£)]?"
)
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)\.?"
)
_DATES = (  # in lower case. A time may follow.
    r"\d{4}[-/]\d\d?([-/]\d\d?)?",  # 2024-01-31
    r"\d{4}\.\d\d?\.\d\d?",  # 2024.01.31
    r"\d{8}(?=t\d)",  # 20240131T120000
    r"\d\d?[-/.]\d\d?[-/.](\d\d){1,2}",  # 31.01.24
    rf"(\d\d?\.?[-/ ]?)?{_MONTH}[-/ ]?(\d\d?, )?(\d\d){{1,2}}",  # 31-Jan-24; January 31, 2024
    r"\d+ days?",
)
_DATE_OR_TIME = re.compile(rf"({'|'.join(_DATES)})([ t].*)?|\d\d?:\d\d.*")


class Kind(Enum):
    """Only the first two are inputs. The others' values say why a column is left out."""

    NUMBERS = "numbers"
    CATEGORIES = "categories"
    LABELS = "only labels the rows"
    DATES = "holds dates or times"
    NAMES = "holds text with many values"
    ONE_TEXT = "holds only one text"


def labels_rows(name: str, column: Column, is_first: bool) -> bool:
    """All numbers or all text. A mixture may hide a row that is no data, such as a total."""
    name, numbers = name.strip("'"), column.numbers[~np.isnan(column.numbers)]
    is_unnamed = bool(UNNAMED.fullmatch(name))
    is_counter = COUNTER.fullmatch(name) and _leaves_few_gaps(numbers)
    if not (is_first if is_unnamed else is_counter or ROW_LABEL.fullmatch(name)):
        return False
    if column.is_text.any():
        texts = column.all_texts[column.is_text]
        return not len(numbers) and (is_unnamed or pd.Index(texts).is_unique)
    if not name:  # which cannot be an input. pandas' index and R's row names may hold fractions.
        return len(numbers) > 0
    exact = numbers[np.abs(numbers) < 2**53]  # longer labels are equal as floats
    is_whole = len(numbers) > 0 and np.isfinite(numbers).all() and (numbers % 1 == 0).all()
    return bool(is_whole and (is_unnamed or pd.Index(exact).is_unique))


def _leaves_few_gaps(numbers: Floats) -> bool:
    """As serial numbers do, in any order, even after some rows were removed."""
    return len(numbers) > 1 and bool(np.median(np.diff(np.sort(numbers))) <= _USUAL_STEP)


def kind_of(column: Column) -> Kind:
    """Any kind but LABELS. Missing cells have no say."""
    if not column.is_text.any():
        return Kind.NUMBERS
    texts = pd.Series(column.all_texts[column.is_text]).value_counts()
    dressed = sum(count for text, count in texts.items() if _DRESSED_NUMBER.fullmatch(text))
    filled = np.count_nonzero(~column.is_missing)
    if 2 * (texts.sum() - dressed) <= filled:
        return Kind.NUMBERS
    words = set(column.words()) - {""}
    if len(words) - len(texts) > max(len(texts), _FEW_NUMBERS):  # such as "-" for most values
        return Kind.NUMBERS
    if 2 * sum(bool(_DATE_OR_TIME.fullmatch(word)) for word in words) > len(words):
        return Kind.DATES
    if words <= set(TRUTHS):
        return Kind.CATEGORIES
    if len(words) == 1:
        return Kind.ONE_TEXT
    return Kind.CATEGORIES if len(words) <= min(MOST_CATEGORIES, filled / 2) else Kind.NAMES
