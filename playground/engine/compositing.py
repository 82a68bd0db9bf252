"""Makes the picture that people see: a view, under any cross-fade, blackout and master fader."""

from collections.abc import Mapping

from playground.backends.backend import Backend
from playground.backends.runtime import Array
from playground.core.ir.meanings import Environment
from playground.core.ir.system import View
from playground.core.ir.types import Shape
from playground.core.transforms import plots
from playground.engine import plotting
from playground.engine.fading import Fade, Surface
from playground.engine.plotting import Compiler
from playground.engine.session import Session
from playground.media import textures

_Controls = Mapping[str, float] | None


def own(compiler: Compiler, session: Session, view: View, controls: _Controls) -> Array:
    """A view as RGBA8, with nothing over it. That of a line is its plot."""
    if session.settings.is_line:
        return plotting.draw(compiler, session, view, plots.SHAPE, controls)[0]
    program = compiler.program(session.backend, session.settings.lowered([view.pixels]))
    return program.run(session.with_controls(controls))[0]


def covered(
    compiler: Compiler, session: Session, fade: Fade | None, fit: Surface | None, controls: _Controls
) -> Array:
    """The main picture, with all that lies over it. The looks of a fade may each be `fit` to a screen."""
    (shape, backend), level = _surface(compiler, session), session.settings.master
    if session.settings.blackout or not level:
        return compiler.program(backend, (textures.BLACK,)).run(Environment())[0]
    picture = _faded(compiler, session, fade, fit, controls)
    if level == 1:
        return picture
    shape, backend = (fit.shape, compiler.canvas(fit.shape)) if fit else (shape, backend)
    given = Environment({textures.pixels("bright", shape): picture}, {textures.MASTER.attr: level})
    return compiler.program(backend, (textures.dimmed(shape),)).run(given)[0]


def _surface(compiler: Compiler, session: Session) -> tuple[Shape, Backend]:
    """The shape of a session's picture, and the back end that has that grid."""
    shape = plots.picture_shape(session.settings.shape)
    return shape, compiler.canvas(shape) if session.settings.is_line else session.backend


def _faded(
    compiler: Compiler, session: Session, fade: Fade | None, fit: Surface | None, controls: _Controls = None
) -> Array:
    """A session's main picture, over those of the loops that are fading out."""
    new = own(compiler, session, session.settings.view(), controls)
    shape, backend = _surface(compiler, session)
    if fit:
        look, graph = textures.pixels("look", shape), textures.fitted(shape, fit.shape, whole=fit.whole)
        shape, backend = fit.shape, compiler.canvas(fit.shape)
        (new,) = compiler.program(backend, (graph,)).run(Environment({look: new}))
    if fade is None:
        return new
    old_shape = shape if fit else plots.picture_shape(fade.session.settings.shape)
    mix = compiler.program(backend, (textures.mixed(old_shape, shape),))
    pictures = {
        textures.pixels("old", old_shape): _faded(compiler, fade.session, fade.earlier, fit),
        textures.pixels("new", shape): new,
    }
    return mix.run(Environment(pictures, {textures.SHARE.attr: fade.share}))[0]
