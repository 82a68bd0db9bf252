"""The code editor's box, which draws its own text and caret: Dear PyGui's has no colours and no wrapping."""
