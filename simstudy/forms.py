"""The forms in which a user may write a function, and how it is called.

A function gives one replication at one size, unless it is marked as `batched` or as a `trajectory`. Any of them may
be compiled by numba.
"""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from functools import partial, update_wrapper
from typing import Any, NamedTuple, overload

from simstudy import limits
from simstudy.errors import require, require_count

Function = Callable[..., Any]


class Form(NamedTuple):
    """How much one call of a function computes.

    Attributes:
        batched: Many replications, along a leading axis.
        batch_size: Their number, if the user has fixed it.
        trajectory: Every size of the ladder, from one path.
    """

    batched: bool = False
    batch_size: int | None = None
    trajectory: bool = False


class Marked:
    """A function with its `Form`. It can still be called as it was."""

    def __init__(self, function: Function, **marks: Any) -> None:
        require(callable(function), "A decorator", "must be given a function. For a batch's size, write size=...")
        self.form: Form = (function.form if isinstance(function, Marked) else Form())._replace(**marks)
        self.function: Function = function.function if isinstance(function, Marked) else function
        update_wrapper(self, self.function, updated=())

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)


@overload
def batched(function: Function, *, size: int | None = None) -> Function: ...
@overload
def batched(*, size: int | None = None) -> Callable[[Function], Function]: ...
def batched(function: Function | None = None, *, size: int | None = None) -> Any:
    """Mark a function that computes many replications at once.

    A model or an error function takes `(n, rng, count)`, and returns arrays whose leading axis has `count` entries.
    An estimator takes such data, and returns an array or a mapping of arrays with that leading axis.

    Args:
        function: The function.
        size: The replications in each batch of a model. By default a batch has at most 2^17 / n.
    """
    if size is not None:
        require_count("size", size, 1, limits.REPLICATIONS)
    if function is None:
        return partial(batched, size=size)
    return Marked(function, batched=True, batch_size=size)


def trajectory(function: Function) -> Function:
    """Mark a function `(sizes, rng)` that follows one path, and returns its loss or its data at each of the sizes."""
    return Marked(function, trajectory=True)


class Unwrapped(NamedTuple):
    """A user's own function, with the marks and the arguments that decorators and partials have put around it."""

    function: Function
    form: Form
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    @property
    def is_compiled(self) -> bool:
        """Whether numba compiles it without the interpreter."""
        if "numba" not in sys.modules:
            return False
        from numba.extending import is_jitted

        function: Any = self.function
        return bool(is_jitted(function) and function.targetoptions.get("nopython"))


def function_of(part: Any) -> Any:
    """The user's function that one of our own parts wraps, as `CustomModel` does; otherwise the part itself."""
    is_ours = is_dataclass(part) and type(part).__module__.startswith("simstudy.")
    return part.function if is_ours and callable(getattr(part, "function", None)) else part


def unwrapped(function: Any) -> Unwrapped:
    """Take a function out of any part of ours, `functools.partial`, `batched` and `trajectory`."""
    function = function_of(function)
    if isinstance(function, Marked):
        return unwrapped(function.function)._replace(form=function.form)
    if isinstance(function, partial):
        inner = unwrapped(function.func)
        return inner._replace(arguments=inner.arguments + function.args, keywords=inner.keywords | function.keywords)
    return Unwrapped(function, Form(), (), {})


def signature(function: Function) -> inspect.Signature:
    """A function's signature. Some built-in functions have none, and are taken to accept any positional arguments."""
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        return inspect.Signature([inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL)])


def takes(function: Function, name: str) -> bool:
    """Whether a function accepts a keyword argument of this name."""
    parameters = signature(function).parameters
    return name in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


class Slot(NamedTuple):
    """Stands among a `Call`'s arguments for the one that is given at this position of each call."""

    position: int


def filled(arguments: Iterable[Any], changing: Sequence[Any]) -> tuple[Any, ...]:
    """Arguments with each slot replaced by its value among the `changing` ones."""
    return tuple(changing[each.position] if isinstance(each, Slot) else each for each in arguments)


class Call(NamedTuple):
    """A user's function with every argument in place, but for the slots of those that change from call to call."""

    function: Function
    arguments: inspect.BoundArguments

    @classmethod
    def of(cls, function: Function, values: Mapping[str, Any]) -> "Call":
        """Give each value to the parameter of its name, and the others, in order, to the first free parameters.

        Raises:
            TypeError: The function cannot be called so.
        """
        inner = unwrapped(function)
        whole = signature(inner.function)
        bound = whole.bind_partial(*inner.arguments, **inner.keywords)
        bound.arguments.update({name: value for name, value in values.items() if name in whole.parameters})
        others = {name: value for name, value in values.items() if name not in whole.parameters}
        for name, parameter in whole.parameters.items():
            if parameter.kind is parameter.VAR_POSITIONAL:
                bound.arguments[name] = (*bound.arguments.get(name, ()), *others.values())
                others = {}
            elif parameter.kind is parameter.VAR_KEYWORD:
                bound.arguments[name] = bound.arguments.get(name, {}) | others
                others = {}
            elif others and name not in bound.arguments:
                bound.arguments[name] = others.pop(next(iter(others)))
        if others:
            raise TypeError("too many positional arguments")
        bound = whole.bind(*bound.args, **bound.kwargs)
        if inner.is_compiled:  # numba would compile it again for each set of arguments that are left out
            bound.apply_defaults()
        return cls(inner.function, bound)

    def filling_slots(self) -> Function:
        """The function of the changing arguments alone."""
        function = self.function
        arguments = self.arguments.args
        keywords = self.arguments.kwargs
        fixed = [each for each in arguments if not isinstance(each, Slot)]
        slots = [each for each in (*arguments, *keywords.values()) if isinstance(each, Slot)]
        trailing = [each.position if isinstance(each, Slot) else None for each in arguments[len(fixed) :]]
        if trailing == list(range(len(slots))):  # the usual order, which costs nothing
            return partial(function, *fixed, **keywords)

        def call(*changing: Any) -> Any:
            return function(*filled(arguments, changing), **dict(zip(keywords, filled(keywords.values(), changing))))

        return call
