"""Finding the answer in a message, and deciding whether two answers are the same."""

from routeaudit.answers.equivalence import Comparison, compare, compare_all
from routeaudit.answers.extraction import AnswerFormat, extract, extract_reference
from routeaudit.answers.grading import matches

__all__ = [
    "AnswerFormat",
    "Comparison",
    "compare",
    "compare_all",
    "extract",
    "extract_reference",
    "matches",
]
