"""A builder whose arrays have rows and columns, for the statements of a nest.

An array takes its shape from its first access, and later ones mostly keep to
it. The parts of flat loops therefore serve in a nest unchanged, and most nests
can be transformed; `_tangle` and `_oddness` say how often one strays.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import prod
from random import Random

from differential.generator.builder import Builder, TooManyArrays
from differential.generator.counters import Counter, Frame, Side, Walker, plus
from differential.generator.model import (DOUBLE, END, FLOAT, I32, ITERATION,
                                          LOAD, PTRDIFF, SIZE, U8, U16, U32,
                                          Array, Type)

# Stands for a loop's header, and is followed by its frame's number.
_HEADER = "\x05"
_ROOM, _WINDOW_ROOM = 72, 8
# What one of the checker's buffers holds.
_MOST_GLOBAL_BYTES = 600_000
_PLAIN, _SLIDING = "{i}", "sliding"
# Subscripts that are not the counter itself, with the sides that each spans.
_ODD_FORMS = {"({n} - 1 - {i})": 1, "(2 * {i})": 2, "(2 * {i} + 1)": 2,
              "(3 * {i})": 3, "({i} / 2)": 1, "(({i} + 1) % {n})": 1,
              "MIN({i} + 2, {n} - 1)": 1, "({i} > 0 ? {i} - 1 : 0)": 1}


@dataclass(frozen=True)
class _Axis:
    """A dimension of an array, as its first access indexed it."""

    counter: str
    side: Side
    form: str
    extent: str
    room: int


@dataclass
class _Grid:
    axes: list[_Axis]
    # Whether the subscripts are multiplied out, so that rows may run together.
    is_flat: bool = True
    # If so, the length of each dimension after the first,
    pitches: list[str] = field(default_factory=list)
    # and what becomes of the index.
    wrapping: str = "{0}"


class NestBuilder(Builder):
    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.has_rows = False
        if self.chance(30):
            self.theme = self.pick(FLOAT, FLOAT, DOUBLE)
        self._restrict = self.weighted({0: 80, 50: 8, 100: 12})
        self._membership = self.weighted({0: 76, 40: 10, 90: 14})
        self._tangle = self.pick(0, 0, 12, 25, 50)
        self._oddness = self.pick(0, 0, 0, 10, 30)
        self._layout = self.weighted({"flat": 63, "vla": 17, "rows": 20})
        self._mixes_counters = self.chance(12)
        self._constancy = 70 if self._uses_globals else self.pick(
            0, 0, 0, 0, 0, 0, 40, 100)
        self._sharing = self.pick(0, 0, 40, 100, 100)
        self._sides: list[Side] = []
        self._grids: dict[Array, _Grid] = {}
        self._frames: list[Frame] = []
        self._open: list[Frame] = []
        self._folds: list[list[tuple[str, Type]]] = []
        # The most iterations that the constant bounds multiply to.
        self.fixed_work = 1

    def _choose_count(self) -> str:
        """The count is that of the innermost loop, and there is none yet."""
        return "0"

    def keep_orderly(self) -> None:
        """Makes it likely that the nest can be transformed."""
        self._tangle = min(self._tangle, 12)
        self._oddness = min(self._oddness, 10)

    # Loops

    @property
    def counters(self) -> list[Counter]:
        """Those of the enclosing loops, outermost first."""
        return [frame.counter for frame in self._open]

    @property
    def indices(self) -> list[Counter]:
        """The enclosing counters that arrays have a dimension for."""
        return [each for each in self.counters
                if each.is_index and not each.slides] or self.counters

    def _side(self, role: str, room: int, kind: Type) -> Side:
        place = len(self.scalars)
        return Side(self.scalar(kind, role), room, place)

    def side(self) -> Side:
        if self._sides and self.chance(self._sharing + 20 * len(self._sides)):
            return self.pick(*self._sides)
        if self.chance(self._constancy):
            size = self.pick(16, 19, 24, 32, 33, 37, 40, 64, 67,
                             *((3, 4, 8, 9) if self._sides else ()))
            side = Side(str(size), size, factor=size)
        else:
            side = self._side("Side", _ROOM, self.counter if self.chance(92)
                              else I32)
        self._sides.append(side)
        return side

    def short_side(self, kind: Type | None = None) -> Side:
        if self.chance(25):
            size = self.pick(1, 2, 3, 3, 5)
            return Side(str(size), size, factor=size)
        return self._side("Window", _WINDOW_ROOM, kind or self.counter)

    def new_counter(self, side: Side, kind: Type | None = None) -> Counter:
        kind = kind or (self.index_type() if self._mixes_counters
                        else self.counter)
        name = self.local(kind, prefix="ijklmn"[len(self._open)])
        if self.chance(6):
            self.live.append((name, kind))
        # Only in a flat array is there anything beyond the end of a row.
        may_stray = (kind.is_signed and self._layout == "flat"
                     and not self._uses_globals)
        return Counter(name, kind, side, self.random.randrange(100),
                       keeps_inside=not may_stray or self.chance(70))

    def loop(self, counter: Counter, body: Callable[[], list[str]]) -> list[str]:
        frame, outer_count = Frame(counter), self.count
        header = f"{_HEADER}{len(self._frames)}"
        self._frames.append(frame)
        self._open.append(frame)
        self._note_work()
        self.count = counter.side.text
        with self.conditionally():
            lines = body()
        self.count = outer_count
        self._open.pop()
        return [header, ITERATION, *map(counter.resolve, lines), "}"]

    def _note_work(self) -> None:
        """Lets the checker choose sides that it can afford."""
        sides = [each.side for each in self.counters]
        self.fixed_work = max(self.fixed_work,
                              prod(side.factor for side in sides))
        places = [side.scalar for side in sides]
        for place, scalar in enumerate(self.scalars):
            if place in places:
                self.scalars[place] = replace(
                    scalar, target=max(scalar.target, places.count(place)))

    def with_headers(self, lines: list[str]) -> list[str]:
        return [self._frames[int(line[1:])].header()
                if line.startswith(_HEADER) else line for line in lines]

    # Variables

    @contextmanager
    def folding(self) -> Iterator[list[tuple[str, Type]]]:
        """Collects the states made meanwhile, for the caller to set and use."""
        self._folds.append([])
        yield self._folds[-1]
        self._folds.pop()

    def state(self, kind: Type, initial: str = "", role: str = "Datum") -> str:
        if not self._folds or self.chance(8):
            return super().state(kind, initial, role)
        name = self.local(kind, prefix="s")
        self._folds[-1].append((name, kind))
        if self.chance(10):
            self.live.append((name, kind))
        return name

    def new_array(self, kind: Type, holds: str = "Plain") -> Array:
        # Elements must be the same size on every target.
        array = super().new_array(I32 if kind in (SIZE, PTRDIFF) else kind, holds)
        array.scale, array.extra = 0, _ROOM
        return array

    def _known(self, kind: Type) -> list[Array]:
        """Returns the arrays that the enclosing loops can index."""
        sides = [each.side for each in self.counters]
        return [array for array, grid in self._grids.items()
                if array.type.is_real == kind.is_real
                and all(axis.side in sides for axis in grid.axes)]

    def source(self, kind: Type | None = None) -> Array:
        kind = kind or self.type()
        takes_written = self.chance(self._tangle)
        known = [each for each in self._known(kind)
                 if takes_written or not each.is_written]
        if known and self.chance(15 + 11 * len(self.arrays)):
            return self.pick(*known)
        return self.new_array(kind)

    def destination(self, kind: Type | None = None) -> Array:
        kind = kind or self.type()
        known = self._known(kind) if self.chance(self._tangle) else []
        array = self.pick(*known) if known else self.new_array(kind)
        array.is_written = True
        return array

    # Shapes

    def _window_along(self, counter: Counter) -> Counter | None:
        return next((each for each in self.counters if each.slides is counter),
                    None)

    def _axis(self, counter: Counter, may_slide: bool) -> _Axis:
        side, window = counter.side, self._window_along(counter)
        form, extent, room = _PLAIN, side.text, side.room
        if window and may_slide:
            form = _SLIDING
            if self._layout != "flat" or self.chance(60):
                extent = f"({extent} + {window.side.text})"
            room += window.side.room
        elif self.chance(self._oddness):
            form, spans = self.pick(*_ODD_FORMS.items())
            room *= spans
            extent = f"({spans} * {extent})" if spans > 1 else extent
        return _Axis(counter.name, side, form, extent, room)

    def _pitch(self, axis: _Axis) -> str:
        if axis.side.scalar is None or self.chance(58):
            return axis.extent
        if self.chance(12):
            return self.pick("64", "80", f"({axis.extent} + 1)")
        pitch = self.scalar(self.pick(*[self.counter] * 4, PTRDIFF), "Pitch")
        self.scalars[-1] = replace(self.scalars[-1], target=axis.side.scalar)
        return pitch

    def _wrapping(self) -> str:
        if self._uses_globals or not self.chance(12 if self.counter == U32
                                                 else 2):
            return "{0}"
        kind = self.pick(U32, U32, U32, U32, U16, U8)
        return f"({kind})({self.scalar(kind, 'Start')} + {{0}})"

    def shape(self, array: Array, counters: Sequence[Counter]) -> None:
        """Gives an array a dimension for each counter, unless it has a shape."""
        if array in self._grids:
            return
        axes = [self._axis(each, not array.is_written or self.chance(10))
                for each in counters[-3:]]
        layout = self._layout if self.chance(90) else "flat"
        grid = self._grids[array] = _Grid(axes, is_flat=False)
        element, view, base = array.element, f"{array.name}_", self.base(array)
        if array.is_global:
            array.extra = max(array.extra, prod(axis.room for axis in axes))
            if array.extra * array.type.size > _MOST_GLOBAL_BYTES:
                raise TooManyArrays
        if len(axes) > 1 and (array.is_global or layout == "vla"):
            sizes = "".join(f"[{axis.room if array.is_global else axis.extent}]"
                            for axis in axes[1:])
            self.declarations.append(
                f"{element} (*{view}){sizes} = (void *){base};")
        elif (len(axes) == 2 and layout == "rows"
              and (not array.is_written or self.chance(25))):
            self.declarations.append(
                f"{element} **{view} = rowsOf({self.arrays.index(array)}, "
                f"{base}, {self._pitch(axes[1])} * (ptrdiff_t)sizeof({element})"
                f", {self.scalar(I32, 'RowOrder')});")
        else:
            grid.is_flat, grid.wrapping = True, self._wrapping()
            grid.pitches = [self._pitch(axis) for axis in axes[1:]]

    def _usual_counters(self, is_written: bool) -> list[Counter]:
        chosen = self.indices
        windows = [each for each in self.counters if each.slides]
        if windows and not is_written and self.chance(40):
            return windows
        if not is_written and not windows:
            rank = self.weighted({1: 22, 2: 70, 3: 8})
            kept = self.random.sample(chosen, min(rank, len(chosen)))
            chosen = [each for each in chosen if each in kept]
        elif len(chosen) > 1 and self.chance(6):
            chosen.remove(self.pick(*chosen))
        if self.chance(30):
            self.random.shuffle(chosen)
        if len(chosen) == 1 and self.chance(self._oddness):
            chosen *= 2
        return chosen

    def place(self, array: Array) -> list[Counter | None]:
        """Returns the enclosing counter that suits each of its dimensions."""
        if array not in self._grids:
            self.shape(array, self._usual_counters(array.is_written))
        axes = self._grids[array].axes
        named = {each.name: each for each in self.counters}
        found = [named.get(axis.counter) for axis in axes]
        for index, axis in enumerate(axes):
            free = [each for each in self.counters
                    if each.side == axis.side and each not in found]
            if free and not found[index]:
                found[index] = self.pick(*free)
        return found

    # Accesses

    def _subscript(self, axis: _Axis, counter: Counter | None,
                   offset: int) -> str:
        if not counter:
            return "0"
        i, form = counter.at(offset), axis.form
        if counter.slides and counter.low:
            i = f"({i} - ({counter.low}))"
        if form == _SLIDING:
            window = self._window_along(counter)
            form = window.joint_index if window else _PLAIN
        return form.format(i=i, n=axis.side.text)

    def _walked(self, array: Array, counters: Sequence[Counter | None],
                subscripts: list[str]) -> str | None:
        """Returns the element by way of a pointer that a loop moves on."""
        grid = self._grids[array]
        frames = [frame for frame in self._open
                  if frame.counter in counters and not frame.steps_in_test]
        if (not frames or array.is_global or grid.wrapping != "{0}"
                or any(axis.form != _PLAIN for axis in grid.axes)):
            return None
        frame = self.pick(*frames)
        inner = self.counters[self.counters.index(frame.counter) + 1:]
        start, stride = [self.base(array)], []
        index: list[str] = []
        for axis, (counter, text) in enumerate(zip(counters, subscripts)):
            pitches = grid.pitches[axis:]
            term = " * ".join([text, *pitches])
            (index if counter in inner else start).append(term)
            if counter is frame.counter:
                stride.append(" * ".join(pitches) or "1")
        walker = Walker(f"q{len(self.declarations)}", " + ".join(start),
                        " + ".join(stride))
        self.declarations.append(
            f"{array.element} *{walker.name}, *{walker.name}_end;")
        frame.walkers.append(walker)
        return f"{walker.name}[{' + '.join(index) or 0}]"

    def cell(self, array: Array, counters: Sequence[Counter | None],
             offsets: Sequence[int] = (0, 0, 0), mark: str = LOAD) -> str:
        """Returns an element. With no mark, only its address may be taken."""
        grid = self._grids[array]
        subscripts = list(map(self._subscript, grid.axes, counters, offsets))
        if grid.is_flat:
            index = subscripts[0]
            for axis, pitch in enumerate(grid.pitches, 1):
                index = f"({index} * {pitch} + {subscripts[axis]})"
            text = (self.walks_pointers
                    and self._walked(array, counters, subscripts)
                    or f"{self.base(array)}[{grid.wrapping.format(index)}]")
        else:
            text = f"{array.name}_[{']['.join(subscripts)}]"
        return f"{mark}{text}{END}" if mark else text

    def at(self, array: Array, offset: int = 0, mark: str = LOAD) -> str:
        counters = self.place(array)
        if self.chance(self._oddness // 2):
            counters = self.pick(counters[::-1], counters[:1] * len(counters))
        offsets = [0] * len(counters)
        innermost = self.counters[-1]
        offsets[counters.index(innermost)
                if innermost in counters and self.chance(65)
                else self.random.randrange(len(counters))] = offset
        return self.cell(array, counters, offsets, mark)

    def offset(self) -> int:
        return super().offset() if self.chance(40 + self._oddness) else 0

    def _leaf(self, kind: Type) -> str:
        if self.chance(3):
            return f"({kind})({plus(self.pick(*self.counters).name, 1)})"
        value = super()._leaf(kind)
        if not kind.is_real or self.chance(93):
            return value
        suffix = "f" * (kind == FLOAT)
        return self.pick("sqrt{1}({0})", "sqrt{1}(fabs{1}({0}))",
                         "sqrt{1}({0} * {0} + 1)").format(value, suffix)
