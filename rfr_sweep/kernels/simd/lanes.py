"""`Lanes`: a short array of named tuples, stored field by field on the stack.

``lanes[i]`` reads and writes whole tuples, so a loop reads like the scalar mathematics. But each
field is contiguous, at an offset that the compiler knows, so the loop becomes packed SIMD, and
fields that it does not use cost nothing. Indices are not checked.

A tuple that holds an array, such as a model's table of blocks, is not stored: all lanes share the
one that their example had.
"""

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from rfr_sweep.kernels.simd.compiler import OPTIONS
from rfr_sweep.theory.jit import F, inlined

T = TypeVar("T")
Lanes = list  # as type checkers see it

LANES = 128  # a kernel's lanes together fit in the first-level cache
_VECTOR = 8
# The spare vector takes the overrun of `whole_vectors` from any starting lane. It also keeps the
# stride off a power of two, where all fields would compete for the same cache sets.
_STRIDE = LANES + _VECTOR
_WORD = ir.DoubleType()
_NUMBERS = types.float64, types.int64


class LanesType(types.Type):
    def __init__(self, item: types.Type) -> None:
        self.item = item
        self.numbers = [(path, kind) for path, kind in _fields(item) if kind in _NUMBERS]
        self.shared = [(path, kind) for path, kind in _fields(item) if kind not in _NUMBERS]
        super().__init__(f"Lanes({item})")


@register_model(LanesType)
class _LanesModel(models.StructModel):
    """The address of the numbers, and then the shared tuples."""

    def __init__(self, manager: Any, lanes: LanesType) -> None:
        shared = [(str(path), kind) for path, kind in lanes.shared]
        super().__init__(manager, lanes, [("words", types.CPointer(types.float64)), *shared])


def _fields(item: types.Type, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Any]]:
    """The path and the type of each number, and of each shared tuple, in a nested tuple."""
    if not (isinstance(item, types.BaseTuple) or item in _NUMBERS):
        raise TypeError(f"lanes hold float64 and int64, not {item}")
    if item in _NUMBERS or any(isinstance(member, types.Array) for member in item):
        yield path, item
    else:
        for index, member in enumerate(item):
            yield from _fields(member, (*path, index))


def _lanes_value(context: Any, builder: Any, lanes: LanesType, *members: Any) -> Any:
    value = context.get_value_type(lanes)(ir.Undefined)
    for index, member in enumerate(members):
        value = builder.insert_value(value, member, index)
    return value


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> Iterator[tuple[Any, Any]]:
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    words = builder.extract_value(args[0], 0)
    for number, (path, kind) in enumerate(signature.args[0].numbers):
        row = builder.gep(words, [index.type(number * _STRIDE)], inbounds=True)
        word = builder.gep(row, [index], inbounds=True)
        yield path, builder.bitcast(word, context.get_value_type(kind).as_pointer())


@type_callable(operator.getitem)
def _type_read(context: Any) -> Any:
    return lambda lanes, index: lanes.item if isinstance(lanes, LanesType) else None


@lower_builtin(operator.getitem, LanesType, types.Integer)
def _read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    item = context.get_value_type(signature.return_type)(ir.Undefined)
    for path, address in _addresses(context, builder, signature, args):
        number = builder.load(address)
        item = builder.insert_value(item, number, path) if path else number
    for member, (path, _) in enumerate(signature.args[0].shared, start=1):
        item = builder.insert_value(item, builder.extract_value(args[0], member), path)
    return item


@type_callable(operator.setitem)
def _type_write(context: Any) -> Any:
    return lambda lanes, index, item: types.none if isinstance(lanes, LanesType) else None


@lower_builtin(operator.setitem, LanesType, types.Integer, types.Any)
def _write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    item = context.cast(builder, args[2], signature.args[2], signature.args[0].item)
    for path, address in _addresses(context, builder, signature, args):
        builder.store(builder.extract_value(item, path) if path else item, address)
    return context.get_dummy_value()


def _allocation(example: types.Type, zeroed: bool) -> tuple[Any, Any]:
    """The signature and the code of a call that makes lanes on the stack."""
    lanes = LanesType(types.unliteral(example))

    def allocate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = len(lanes.numbers) * _STRIDE
        with builder.goto_entry_block():
            memory = builder.alloca(ir.ArrayType(_WORD, words))
        memory.align = 64
        if zeroed:
            cgutils.memset(builder, memory, cgutils.intp_t(8 * words), 0)
        shared = [builder.extract_value(args[0], path) for path, _ in lanes.shared]
        first = builder.bitcast(memory, _WORD.as_pointer())
        return _lanes_value(context, builder, lanes, first, *shared)

    return lanes(example), allocate


if TYPE_CHECKING:

    def unset_lanes_like(example: T) -> list[T]: ...

    def lanes_like(example: T) -> list[T]: ...

    def field_of(lanes: list[T], number: int) -> list[float]: ...

    def first_fields(lanes: list[T]) -> list[Any]: ...

    def trailing_zeros(bits: int) -> int: ...

else:

    @intrinsic
    def lanes_like(typing_context: Any, example: types.Type) -> Any:
        """Zeroed lanes for values of the example's type. They end with the calling function."""
        return _allocation(example, zeroed=True)

    @intrinsic
    def unset_lanes_like(typing_context: Any, example: types.Type) -> Any:
        """As `lanes_like`, at no cost, for a function that writes each lane before it reads it."""
        return _allocation(example, zeroed=False)

    @intrinsic
    def field_of(typing_context: Any, lanes: LanesType, number: types.Integer) -> Any:
        """One field of lanes that hold only floats, by its number."""

        def point(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            offset = builder.mul(args[1], args[1].type(_STRIDE))
            first = builder.gep(builder.extract_value(args[0], 0), [offset])
            return _lanes_value(context, builder, signature.return_type, first)

        return LanesType(types.float64)(lanes, types.intp), point

    @intrinsic
    def first_fields(typing_context: Any, lanes: LanesType) -> Any:
        """A view of the first field of each lane's tuple."""
        view = LanesType(lanes.item[0])

        def narrow(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            members = (builder.extract_value(args[0], i) for i in range(1 + len(view.shared)))
            return _lanes_value(context, builder, view, *members)

        return view(lanes), narrow

    @intrinsic
    def trailing_zeros(typing_context: Any, bits: types.Integer) -> Any:
        """The index of the lowest set bit of a mask of lanes or intervals."""

        def count(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.cttz(args[0], ir.IntType(1)(0))

        return types.int64(types.int64), count


def in_callers_frame(function: F) -> F:
    """For a function that returns new lanes: Numba pastes it into its caller, whose they become."""
    return cast(F, njit(inline="always", **OPTIONS)(function))


@inlined
def whole_vectors(count: int) -> int:
    """`count` rounded up. Computing a few stale lanes is far cheaper than a scalar remainder."""
    return (count + _VECTOR - 1) & -_VECTOR


@inlined
def in_short_vectors(count: int) -> int:
    """`count` rounded up to fours. For lanes that are too dear for `whole_vectors`."""
    return (count + 3) & -4


@inlined
def are_stragglers(pending: int, count: int) -> bool:
    """Whether so few lanes still iterate that they are finished sooner one by one."""
    return 12 * pending <= count
