"""The named rules of the matcher, and the sets of them that make up each benchmark's two scores.

With no rule, the matcher asks for the gold calls in any order, with the gold parameters and equal values.
"""

from enum import Flag, auto


class Rule(Flag):
    # Which call is compared with which gold call.
    FIRST_FIT = auto()
    """Each gold call takes the first unused call that matches, with no backtracking."""
    REUSED_CALLS = auto()
    """One call may serve several gold calls."""
    PAIRED_BY_TEXT = auto()
    """Calls and gold calls are paired in the order of their names and JSON text."""

    # Which parameters must be given.
    POSITIONAL = auto()
    """Positional arguments follow the schema's order. Without this rule they are dropped."""
    DEFAULTS = auto()
    """To give an optional parameter its schema's default is the same as to leave it out."""
    OPTIONAL_UNCHECKED = auto()
    """A gold parameter that is not required may be left out, so long as some argument is given."""
    SCHEMA = auto()
    """The arguments must also be valid under the tool's schema, at every depth."""
    TRUSTED_GOLD = auto()
    """The schema is waived where the gold call itself breaks it."""

    # Types.
    TYPE_GATE = auto()
    """A value must have the declared type or the gold value's type. An integer serves as a float."""
    ITEM_GATE = auto()
    """So must the items of a list, and there an integer does not serve as a float."""
    BOOLEAN_WORDS = auto()
    """The strings "true" and "false" count as booleans."""
    TRUE_IS_ONE = auto()
    """`true` equals 1 and `false` equals 0."""
    TWO_IS_NOT_A_FLOAT = auto()
    """2 differs from 2.0."""
    MENDED_SOURCE = auto()
    """Java and JavaScript text is also read with its quotes and nesting understood."""

    # Values.
    UNCOMPARED = auto()
    """Numbers, booleans and values whose gold is not of the declared type pass on their type alone."""
    EXACT_VARIABLES = auto()
    """Where gold is not of the declared type, as when it names a variable, nothing is normalised."""
    BLANK_IS_A_VALUE = auto()
    """A parameter that may be left out may also be "", or [] if it is a list."""
    EMPTY_GOLD_FAILS = auto()
    """No list or object matches an empty gold one."""
    UNTYPED_ITEMS_FAIL = auto()
    """A list with no declared item type matches only if it holds objects."""
    SHALLOW_LISTS = auto()
    """A list inside a list must be exactly as gold writes it."""
    SHALLOW_OBJECTS = auto()
    """A list or object inside an object must be exactly as gold writes it."""
    FIELDS_AS_TEXT = auto()
    """Inside an object, a value passes if its printed form contains the gold value's."""

    # Strings.
    NORMALISED = auto()
    """Case, spaces, the kind of quote and the marks , . / - _ * ^ are ignored."""
    NUMERALS = auto()
    """Signs, decimal points and separators between digits still count."""
    SUBSTRING = auto()
    """A string passes if it contains the gold string."""
    SIMILAR_WORDING = auto()
    """A string passes if its ROUGE-L score against the gold string is at least 0.7."""
    SAME_FACTS = auto()
    """Similar wording must still hold the same numbers and negations."""
    ROUGE_PACKAGE = auto()
    """As in `rouge`: case counts, every "." splits, words count once."""


_MENDED = Rule.POSITIONAL | Rule.DEFAULTS
_BFCL = Rule.TYPE_GATE | Rule.EXACT_VARIABLES | Rule.NORMALISED
_ACEBENCH = Rule.BOOLEAN_WORDS | Rule.NORMALISED
_WILDTOOL = Rule.SCHEMA | Rule.SIMILAR_WORDING

BFCL_OFFICIAL = (
    _BFCL
    | Rule.FIRST_FIT
    | Rule.ITEM_GATE
    | Rule.TRUE_IS_ONE
    | Rule.BLANK_IS_A_VALUE
    | Rule.SHALLOW_LISTS
    | Rule.SHALLOW_OBJECTS
)
BFCL_STRICT = _BFCL | _MENDED | Rule.NUMERALS | Rule.MENDED_SOURCE

ACEBENCH_OFFICIAL = (
    _ACEBENCH
    | Rule.REUSED_CALLS
    | Rule.OPTIONAL_UNCHECKED
    | Rule.TRUE_IS_ONE
    | Rule.UNCOMPARED
    | Rule.EMPTY_GOLD_FAILS
    | Rule.UNTYPED_ITEMS_FAIL
    | Rule.SHALLOW_LISTS
    | Rule.FIELDS_AS_TEXT
    | Rule.SUBSTRING
)
ACEBENCH_STRICT = _ACEBENCH | _MENDED | Rule.NUMERALS

WILDTOOL_OFFICIAL = _WILDTOOL | Rule.PAIRED_BY_TEXT | Rule.TWO_IS_NOT_A_FLOAT | Rule.ROUGE_PACKAGE
WILDTOOL_STRICT = _WILDTOOL | _MENDED | Rule.TRUSTED_GOLD | Rule.SAME_FACTS
