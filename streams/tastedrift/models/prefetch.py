"""The processor's prefetch instruction, for kernels."""

from typing import Any

import numba
import numpy as np
from numba.core.cgutils import int32_t, ir, voidptr_t
from numba.extending import intrinsic, overload

from tastedrift.models.kernel import OPTIONS, Rows

_CACHE_LINE = 64
_READ_DATA_AND_KEEP_IT = (0, 3, 1)


def prefetch(rows: Rows, row: int) -> None:
    """Start to load a row that will soon be read. Outside a kernel, this does nothing."""


@overload(prefetch, jit_options=OPTIONS)  # type: ignore[untyped-decorator]
def _compiled(rows: Any, row: Any) -> Any:
    size = rows.dtype.size

    def each_line(rows: Any, row: Any) -> None:
        for offset in range(0, size + _CACHE_LINE - 1, _CACHE_LINE):
            _prefetch_address(rows.ctypes.data + np.uint64(row * size + offset))

    return each_line


def _typed(_: Any, address: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        shape = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [voidptr_t], shape)
        pointer = builder.inttoptr(arguments[0], voidptr_t)
        builder.call(instruction, [pointer, *map(int32_t, _READ_DATA_AND_KEEP_IT)])

    return numba.void(address), generate


_prefetch_address = intrinsic(_typed)
