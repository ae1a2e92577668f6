"""`Lanes`: a short array of named tuples, stored field by field on the stack.

``lanes[i]`` reads and writes whole tuples, so a loop reads like the scalar mathematics. But each
field is contiguous, at an offset that the compiler knows, so the loop becomes packed SIMD, and
fields that it does not use cost nothing. Indices are not checked.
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


class LanesType(types.Type):
    def __init__(self, item: types.Type) -> None:
        self.item = item
        super().__init__(f"Lanes({item})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, _WORD.as_pointer())


def _fields(item: types.Type, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Any]]:
    """The path and the type of each number in a nested tuple."""
    if isinstance(item, types.BaseTuple):
        for index, member in enumerate(item):
            yield from _fields(member, (*path, index))
    elif item in (types.float64, types.int64):
        yield path, item
    else:
        raise TypeError(f"lanes hold float64 and int64, not {item}")


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> Iterator[tuple[Any, Any]]:
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    for number, (path, kind) in enumerate(_fields(signature.args[0].item)):
        row = builder.gep(args[0], [index.type(number * _STRIDE)], inbounds=True)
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


if TYPE_CHECKING:

    def lanes_like(example: T) -> list[T]: ...

    def field_of(lanes: list[T], number: int) -> list[float]: ...

    def trailing_zeros(bits: int) -> int: ...

else:

    @intrinsic
    def lanes_like(typing_context: Any, example: types.Type) -> Any:
        """Zeroed lanes for values of the example's type. They end with the calling function."""
        lanes = LanesType(types.unliteral(example))

        def allocate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            words = len(list(_fields(lanes.item))) * _STRIDE
            with builder.goto_entry_block():
                memory = builder.alloca(ir.ArrayType(_WORD, words))
            memory.align = 64
            cgutils.memset(builder, memory, cgutils.intp_t(8 * words), 0)
            return builder.bitcast(memory, _WORD.as_pointer())

        return lanes(example), allocate

    @intrinsic
    def field_of(typing_context: Any, lanes: LanesType, number: types.Integer) -> Any:
        """One field of lanes that hold only floats, by its number."""

        def point(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.gep(args[0], [builder.mul(args[1], args[1].type(_STRIDE))])

        return LanesType(types.float64)(lanes, types.intp), point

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
def are_stragglers(pending: int, count: int) -> bool:
    """Whether so few lanes still iterate that they are finished sooner one by one."""
    return 12 * pending <= count
