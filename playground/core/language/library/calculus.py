"""The gradient of a function that is written in a preset."""

from typing import Any

from playground.core.ir import vectors
from playground.core.ir.adjoints import flowing_args
from playground.core.ir.graph import Node, as_array, make, walk
from playground.core.ir.ops import Op
from playground.core.ir.types import SCALAR, Domain, MisuseError
from playground.core.ir.vectors import Operand
from playground.core.language.library.integrators import INTEGRATORS, called_on
from playground.core.language.library.registry import FunctionArg, State, Stream, function


@function(INTEGRATORS)
def grad(stream: Stream, f: FunctionArg, u: State) -> Any:
    """The gradient at `u`, a value or a tuple of them, of a function `f` that gives one real number. For a
    complex value it is dL/dRe + i dL/dIm."""
    variables: list[Node] = []

    def variable(value: Node) -> Node:
        value = value if value.type.domain is Domain.SCALAR else as_array(value)
        variables.append(make(Op.VARIABLE, value, attr=(stream, len(variables))))
        return variables[-1]

    given: list[Operand] = [vectors.each(variable, each) for each in (u if type(u) is tuple else (u,))]
    loss = called_on(f, tuple(given) if type(u) is tuple else given[0])
    if not (isinstance(loss, Node) and loss.type == SCALAR):
        hint = (
            "take abs(...) or real(...)"
            if getattr(loss, "type", None) == SCALAR.with_complex(True)
            else "take its sum(...) or mean(...)"
        )
        raise MisuseError(f"the function that grad is given must give one real number; {hint}")
    flowing = set(walk([loss], flowing_args))
    for index, each in enumerate(given):
        if flowing.isdisjoint(vectors.channels(each)):
            which = f"its argument {index + 1}" if len(given) > 1 else "its argument"
            raise MisuseError(
                f"no gradient flows to {which} from the function that grad is given: it is not used, or only "
                "through steps such as a comparison or floor. Try smoothstep or tanh"
            )
    found = [
        vectors.each(lambda own: make(Op.GRADIENT, loss, *variables, attr=own.attr[1]), each)
        for each in given
    ]
    return tuple(found) if type(u) is tuple else found[0]
