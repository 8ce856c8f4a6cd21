"""The innermost loop of every convolution. numba would not keep its sums in registers, so it is written as LLVM IR."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float32]
LANES = 16  # the channels of a panel of weights
PIXELS = 10  # a row is a multiple of this
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES  # type: ignore[attr-defined]
_HAS_WIDE_REGISTERS = "+avx512f" in _FEATURES
BFLOAT16 = np.uint16  # numpy has no such type, so its bits are held as integers
# What a layer's inputs and weights are held as. One instruction does twice as many products of bfloat16, and sums them
# in float32.
OPERAND: type = BFLOAT16 if "+avx512bf16" in _FEATURES else np.float32
Operands = NDArray[Any]
_VECTOR, _WORD, _CACHE_LINE = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32), 64
_PAIRS = ir.VectorType(_WORD, LANES)  # as LLVM 15 declares them, which later versions still accept
_HALF_STEP = 0x8000  # added to a float's bits, it rounds the upper half of them


def aligned(*shape: int, dtype: type = np.float32) -> Operands:
    """Zeros that start on a cache line, which makes a convolution a fifth quicker."""
    spare: Operands = np.zeros(math.prod(shape) + _CACHE_LINE, dtype)
    return spare[-spare.ctypes.data % _CACHE_LINE // spare.itemsize :][: math.prod(shape)].reshape(shape)


def panels(weights: Floats, bias: Floats, operand: type = np.float32) -> Floats:
    """From (inputs, outputs) to (outputs / LANES, 1 + rows, LANES), each panel led by its bias.

    A row is one input's weights, or for bfloat16 two inputs', which share each word.
    """
    rows: NDArray[Any] = np.ascontiguousarray(weights, np.float32).view(np.uint32)
    if operand is BFLOAT16:
        rounded = (rows + _HALF_STEP) >> 16
        rows = rounded[::2] | rounded[1::2] << 16
    laid_out = aligned(len(bias) // LANES, 1 + len(rows), LANES)
    words = np.vstack([bias.astype(np.float32).view(np.uint32), rows])
    laid_out.view(np.uint32)[:] = words.reshape(1 + len(rows), -1, LANES).swapaxes(0, 1)
    return laid_out


@intrinsic
def operand_for(_: Any, array: Any, value: Any) -> Any:
    """A float as an element of `array`."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        if array.dtype == types.float32:
            return given[1]
        bits = builder.add(builder.bitcast(given[1], _WORD), _WORD(_HALF_STEP))
        return builder.trunc(builder.lshr(bits, _WORD(16)), ir.IntType(16))

    return array.dtype(array, types.float32), generate


def _add_product(builder: Any, total: Any, value: Any, weight: Any, is_paired: bool) -> Any:
    if not is_paired:
        return builder.fadd(total, builder.fmul(value, weight, flags=["contract"]), flags=["contract"])
    kind = ir.FunctionType(_VECTOR, [_VECTOR, _PAIRS, _PAIRS])
    instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512bf16.dpbf16ps.512")
    return builder.call(instruction, [total, builder.bitcast(value, _PAIRS), builder.bitcast(weight, _PAIRS)])


def _tile(pixels: int, vectors: int) -> Any:
    """`multiply`, for so many pixels and panels as the registers hold."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        out, source, weights = (
            context.make_array(signature.args[n])(context, builder, given[n]).data for n in (0, 3, 6)
        )
        to, at, (count, length, run_step) = (cgutils.unpack_tuple(builder, given[n]) for n in (1, 4, 5))
        number, is_paired = count.type, signature.args[3].dtype != types.float32
        length = builder.lshr(length, number(int(is_paired)))  # from here on it counts words

        def spread(first: Any, step: Any, how_many: int) -> list[Any]:
            return [builder.gep(first, [builder.mul(step, number(n))]) for n in range(how_many)]

        def as_vectors(pointer: Any) -> Any:
            return builder.bitcast(pointer, _VECTOR.as_pointer())

        panel_rows = builder.add(builder.mul(count, length), number(1))
        biases = spread(builder.gep(as_vectors(weights), [builder.mul(given[7], panel_rows)]), panel_rows, vectors)
        sums = [
            [cgutils.alloca_once_value(builder, builder.load(each, align=4)) for each in biases] for _ in range(pixels)
        ]
        with cgutils.for_range(builder, count) as run:
            inputs = spread(builder.gep(source, [builder.add(at[0], builder.mul(run.index, run_step))]), at[1], pixels)
            inputs = [builder.bitcast(each, ir.FloatType().as_pointer()) for each in inputs]
            first_row = builder.add(builder.mul(run.index, length), number(1))
            with cgutils.for_range(builder, length) as each:
                row = [
                    builder.load(builder.gep(bias, [builder.add(first_row, each.index)]), align=4) for bias in biases
                ]
                for totals, values in zip(sums, inputs, strict=True):
                    value = _broadcast(builder, builder.load(builder.gep(values, [each.index]), align=2))
                    for total, weight in zip(totals, row, strict=True):
                        builder.store(_add_product(builder, builder.load(total), value, weight, is_paired), total)
        for totals, pixel in zip(sums, spread(builder.gep(out, [to[0]]), to[1], pixels), strict=True):
            for total, target in zip(totals, spread(as_vectors(pixel), number(1), vectors), strict=True):
                kept = builder.select(given[2], builder.load(target, align=4), _VECTOR(None))
                builder.store(builder.fadd(builder.load(total), kept), target, align=4)

    @intrinsic
    def tile(_: Any, out: Any, to: Any, adds: Any, source: Any, at: Any, runs: Any, weights: Any, panel: Any) -> Any:
        return types.void(out, to, adds, source, at, runs, weights, types.intp), generate

    return tile


def _broadcast(builder: Any, value: Any) -> Any:
    one = builder.insert_element(_VECTOR(None), value, _WORD(0))
    return builder.shuffle_vector(one, one, ir.VectorType(_WORD, LANES)(None))


_HALF = PIXELS // 2
_one_panel, _two_panels, _three_panels = _tile(_HALF, 1), _tile(PIXELS, 2), _tile(_HALF, 3)


@njit(cache=True)
def multiply(
    out: Floats, adds: bool, source: Operands, at: tuple[int, int], runs: tuple[int, int, int], weights: Floats
) -> None:
    """Writes, or `adds`, a row of `out` (pixels, channels). Arrays are contiguous, and places count their elements.

    `at` is where the first pixel's inputs start, and the step to the next pixel's. `runs` is how many runs of inputs
    a pixel reads, their length, and the step from one to the next. A run of bfloat16 has an even length.
    """
    (width, channels), panel = out.shape, 0
    while panel < len(weights):
        left = len(weights) - panel
        taken = 1 if left == 1 or not _HAS_WIDE_REGISTERS else 3 if left == 3 else 2
        for x in range(0, width, PIXELS if taken == 2 else _HALF):
            to, start = (x * channels + panel * LANES, channels), (at[0] + x * at[1], at[1])
            if taken == 1:
                _one_panel(out, to, adds, source, start, runs, weights, panel)
            elif taken == 2:
                _two_panels(out, to, adds, source, start, runs, weights, panel)
            else:
                _three_panels(out, to, adds, source, start, runs, weights, panel)
        panel += taken
