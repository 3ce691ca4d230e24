"""The variables of a loop, and the marks in the text of its statements."""

from dataclasses import dataclass, field

# The text of a statement is C with these marks, which source.py resolves.
LOAD, STORE, END = "\x01", "\x02", "\x03"  # Around each access to memory.
ITERATION = "\x04"  # Where the traced copy counts iterations.

# As in checker/Loop.h.
MAX_ARRAYS = 12
MAX_SCALARS = 48


@dataclass(frozen=True)
class Type:
    name: str
    is_signed: bool
    size: int
    is_real: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def can_overflow(self) -> bool:
        """Whether products of the type soon become undefined."""
        return self.is_signed and not self.is_real and self.size >= 4


I8, I16, I32, I64 = (Type(f"int{8 * n}_t", True, n) for n in (1, 2, 4, 8))
U8, U16, U32, U64 = (Type(f"uint{8 * n}_t", False, n) for n in (1, 2, 4, 8))
FLOAT = Type("float", True, 4, is_real=True)
DOUBLE = Type("double", True, 8, is_real=True)
SIZE = Type("size_t", False, 8)
PTRDIFF = Type("ptrdiff_t", True, 8)
UNSIGNED = {each.size: each for each in (U8, U16, U32, U64)}


@dataclass(eq=False)
class Array:
    name: str
    type: Type
    # A Content of checker/Loop.h.
    holds: str = "Plain"
    # Whether it is accessed as by memcpy: at any alignment, aliasing anything.
    is_loose: bool = False
    is_restrict: bool = False
    is_global: bool = False
    # Whether its address is loaded from the context at each use.
    is_member: bool = False
    is_written: bool = False
    # Whether a pointer named p<name> walks along it.
    is_walked: bool = False
    needles: list[int] = field(default_factory=list)
    # Its length, as a global, is `scale` times the count, plus `extra`.
    scale: int = 1
    extra: int = 0

    @property
    def element(self) -> str:
        return f"loose_{self.type}" if self.is_loose else self.type.name


@dataclass(frozen=True)
class Scalar:
    name: str
    type: Type
    # A Role of checker/Loop.h.
    role: str
    is_member: bool = False
    # A number whose meaning depends on the role.
    target: int = 0


@dataclass
class Loop:
    number: int
    arrays: list[Array]
    scalars: list[Scalar]
    # The function's body, one statement or brace a line.
    lines: list[str]
    fixed_count: int
    has_exit: bool
    has_bound: bool
    # The kinds of statement in it.
    parts: list[str]
    # As in checker/Loop.h.
    fixed_work: int = 0

    @property
    def noun(self) -> str:
        return "nest" if self.fixed_work else "loop"
