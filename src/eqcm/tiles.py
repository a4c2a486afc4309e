"""A tile of numbers held in eight vector registers, as a type for Numba kernels.

A tile is one wide LLVM vector. LLVM splits it into the registers that the processor has (AVX-512, AVX2 or NEON), and
a permutation across registers then costs nothing. Loads and stores take a flat index and check no bounds.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, overload, register_model
from numpy.typing import DTypeLike, NDArray

_CHOSEN = numba.config.CPU_FEATURES  # type: ignore[attr-defined]  # Numba sets it at run time
_FEATURES = get_host_cpu_features() if _CHOSEN is None else _CHOSEN
TILE_BYTES = 8 * (64 if "+avx512f" in _FEATURES else 32 if "+avx" in _FEATURES else 16)
DOUBLE_LANES = TILE_BYTES // 8
MOST_LANES = TILE_BYTES // 4
LINE = 16  # single-precision numbers in a line of the cache

_INT = ir.IntType(32)

intrinsic: Any = numba.extending.intrinsic  # its stub keeps the first parameter, which callers do not pass


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts on a cache line: a load that straddles two lines costs double."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % 64)


class Tile(types.Type):
    def __init__(self, dtype: Any, lanes: int | None = None) -> None:
        self.dtype, self.lanes = dtype, lanes or 8 * TILE_BYTES // dtype.bitwidth
        super().__init__(f"Tile({dtype}, {self.lanes})")


@register_model(Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: Tile) -> None:
        super().__init__(manager, tile, ir.VectorType(manager.lookup(tile.dtype).get_value_type(), tile.lanes))


def _shuffle(builder: Any, tile: Any, lanes: Iterable[int]) -> Any:
    order = list(lanes)
    return builder.shuffle_vector(tile, tile, ir.Constant(ir.VectorType(_INT, len(order)), order))


def _flip(builder: Any, tile: Any, mask: int) -> Any:
    return _shuffle(builder, tile, (lane ^ mask for lane in range(tile.type.count)))


def _splat(builder: Any, value: Any, like: Any) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, 1), None), value, _INT(0))
    return _shuffle(builder, single, [0] * like.type.count)


def _combine(builder: Any, name: str, a: Any, b: Any) -> Any:
    if isinstance(a.type.element, ir.IntType):
        return getattr(builder, name)(a, b)  # wraps around, so partial sums may overflow
    return getattr(builder, "f" + name)(a, b, flags=["contract"])


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, tile: Tile) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(first, context.get_value_type(tile).as_pointer())


def _load(context: Any, builder: Any, kind: Any, array: Any, index: Any, tile: Tile) -> Any:
    address = _address(context, builder, kind, array, index, tile)
    return builder.load(address, align=1, typ=context.get_value_type(tile))


Typed = tuple[Any, Callable[..., Any]]


@intrinsic
def lanes(_: Any, array: Any) -> Typed:
    """How many elements of `array` make a tile."""
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, Tile(array.dtype).lanes)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Typed:
    tile = Tile(array.dtype)
    return tile(array, types.intp), lambda context, builder, _, args: _load(
        context, builder, array, args[0], args[1], tile
    )


@intrinsic
def load_like(_: Any, like: Any, array: Any, index: Any) -> Typed:
    """As many elements as the tile `like` has, whatever their size."""
    tile = Tile(array.dtype, like.lanes)
    return tile(like, array, types.intp), lambda context, builder, _, args: _load(
        context, builder, array, args[1], args[2], tile
    )


@intrinsic
def store(_: Any, array: Any, index: Any, tile: Any) -> Typed | None:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], tile), align=1)

    return (types.void(array, types.intp, tile), emit) if tile.dtype == array.dtype else None


@intrinsic
def zero_line(_: Any) -> Typed:
    """A short tile, of `LINE` zeros in single precision."""
    tile = Tile(types.float32, LINE)
    return tile(), lambda context, *_: ir.Constant(context.get_value_type(tile), None)


@intrinsic
def full_like(_: Any, like: Any, value: Any) -> Typed:
    return like(like, like.dtype), lambda _, builder, __, args: _splat(builder, args[1], args[0])


@intrinsic
def permute(_: Any, tile: Any, mask: Any) -> Typed:
    """result[lane] = tile[lane ^ mask], for the bits of `mask` that lie within a tile."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def has(bits: int) -> Any:
            return cgutils.is_true(builder, builder.and_(args[1], args[1].type(bits)))

        result = cgutils.alloca_once_value(builder, args[0])
        with builder.if_then(has(tile.lanes - 1)):
            for bit in range(tile.lanes.bit_length() - 1):
                with builder.if_then(has(1 << bit), likely=False):
                    builder.store(_flip(builder, builder.load(result), 1 << bit), result)
        return builder.load(result)

    return tile(tile, types.intp), emit


@intrinsic
def flip_sum(_: Any, array: Any, index: Any, weights: Any) -> Typed:
    """The tile at `index` of sum over bits of weights[bit] * array[i ^ (1 << bit)].

    `weights` is a tuple, of `True` where none is needed. Its length is part of its type, so the sum is unrolled.
    """
    tile = Tile(array.dtype)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def tile_at(mask: int) -> Any:
            return _load(context, builder, array, args[0], builder.xor(args[1], args[1].type(mask)), tile)

        own, total = tile_at(0), None
        for bit in range(weights.count):
            term = _flip(builder, own, 1 << bit) if 1 << bit < tile.lanes else tile_at(1 << bit)
            if weights.dtype != types.boolean:
                weight = context.cast(builder, builder.extract_value(args[2], bit), weights.dtype, tile.dtype)
                term = _combine(builder, "mul", term, _splat(builder, weight, term))
            total = term if total is None else _combine(builder, "add", total, term)
        return total

    return tile(array, types.intp, weights), emit


@intrinsic
def cast_for(_: Any, tile: Any, array: Any) -> Typed:
    """`tile` in the element type of `array`. Doubles round to the nearest 32-bit integer, and wrap around."""
    result = Tile(array.dtype, tile.lanes)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        if tile == result:
            return args[0]
        if tile.dtype == types.int32:
            return builder.sitofp(args[0], context.get_value_type(result))
        assert (tile.dtype, result.dtype) == (types.float64, types.int32)
        # Adding 1.5 * 2^52 leaves the rounded integer in a double's low word, and fuses with the product before it.
        shifted = _combine(builder, "add", args[0], _splat(builder, ir.DoubleType()(1.5 * 2**52), args[0]))
        words = builder.bitcast(shifted, ir.VectorType(_INT, 2 * tile.lanes))
        return _shuffle(builder, words, range(0, 2 * tile.lanes, 2))

    return result(tile, array), emit


@intrinsic
def total(_: Any, tile: Any) -> Typed:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        rest = args[0]
        while half := rest.type.count // 2:
            rest = builder.fadd(_shuffle(builder, rest, range(half)), _shuffle(builder, rest, range(half, 2 * half)))
        return builder.extract_element(rest, _INT(0))

    return tile.dtype(tile), emit


@intrinsic
def sqrt(_: Any, tile: Any) -> Typed:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        name, kind = f"llvm.sqrt.v{tile.lanes}f{tile.dtype.bitwidth}", ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return tile(tile), emit


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Typed:
    return a(a, a), lambda _, builder, __, args: builder.select(builder.fcmp_ordered(">", *args), *args)


def _define(name: str) -> None:
    """Give tiles the operator `name`, with another tile or a number on the right."""

    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Typed:
        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return _combine(builder, name, args[0], args[1] if b == a else _splat(builder, args[1], args[0]))

        return a(a, a if b == a else a.dtype), emit

    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares this signature with the lambda's
        return (lambda a, b: apply(a, b)) if isinstance(a, Tile) and (a == b or isinstance(b, types.Number)) else None

    overload(getattr(operator, name), inline="always")(choose)
    overload(getattr(operator, "i" + name), inline="always")(choose)


for _name in ("add", "sub", "mul"):
    _define(_name)
