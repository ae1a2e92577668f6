"""All that uses Numba beyond its public interface. It saves time, and changes no result.

Importing this raises ImportError under a Numba that lacks what it needs. Kernels then compile more
slowly, and in every process.
"""

import gc
import pickle
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, Protocol

from numba import njit, types
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult


class Shelf(Protocol):
    """Where one kernel's machine code is kept."""

    def read(self, key: object) -> bytes | None: ...

    def write(self, key: object, payload: bytes) -> None: ...


class _KeptAsIR(JITCodeLibrary):
    """Numba would optimise and emit each helper alone, and then again in each of its callers."""

    _finalized = False

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


if _lost := [name for name in vars(_KeptAsIR) if not hasattr(JITCodeLibrary, name)]:
    raise ImportError(f"this Numba's libraries have no {_lost[0]}")


# They serve what no helper has: closures, expressions of whole arrays, `with`, `raise`, literals
# and overloads that Numba inlines. LLVM prunes dead branches, and reports keep all IR in memory.
_NEEDLESS_PASSES = {
    *("inline_closure_likes", "nopython_rewrites", "with_lifting", "Rewrite dynamic raises"),
    *("find_literally", "literal_unroll", "LiteralPropagation", "inline_overloads"),
    *("rewrite_semantic_constants", "dead_branch_prune", "annotate_types"),
}


class _HelperCompiler(Compiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [p for p in pipeline.passes if p[0].name() not in _NEEDLESS_PASSES]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _KeptAsIR(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _KernelCompiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """The compiler keeps nearly all that it makes, so collecting garbage only delays it."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if not gc.get_freeze_count():  # this makes it all old, which spares a pass over it
                gc.freeze()
                gc.unfreeze()
            if was_collecting:
                gc.enable()


class _Cache(NullCache):
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # A kernel links to nothing that `target_context.refresh()` would spend half a second on.
        with suppress(AttributeError, TypeError):
            if payload := self._shelf.read(_key(sig, target_context)):
                return CompileResult._rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(AttributeError, TypeError):
            self._shelf.write(_key(sig, data.target_context), serialize.dumps(data._reduce()))


def _key(signature: Any, context: Any) -> object:
    return context.codegen().magic_tuple(), str(signature)


def helper(function: Callable[..., Any], **options: Any) -> Any:
    """As `njit`, for a function that only compiled code calls, and that defines no other."""
    dispatcher = njit(pipeline_class=_HelperCompiler, **options)(function)
    template_for = dispatcher.get_call_template
    # A whole number among the arguments has a type of its own, and would compile another copy.
    dispatcher.get_call_template = lambda args, kws: template_for(
        tuple(map(types.unliteral, args)), kws
    )
    return dispatcher


def forward(dispatcher: Any, choose: Callable[[Any], Any]) -> None:
    """Send compiled calls straight to the helper that `choose` gives for their first type."""
    dispatcher.get_call_template = lambda args, kws: choose(args[0]).get_call_template(args, kws)
    dispatcher.get_overload = lambda args: choose(args[0]).get_overload(args)


def shelved(function: Callable[..., Any], shelf: Shelf, **options: Any) -> Any:
    """As `njit`, with the machine code kept on `shelf`."""
    dispatcher = njit(pipeline_class=_KernelCompiler, **options)(function)
    dispatcher._cache = _Cache(shelf)
    return dispatcher
