"""From C's expressions to formulas, by C's rules for types. pycparser reads them."""

import ast
import re
import struct
from collections.abc import Sequence
from typing import Any

from pycparser import CParser
from pycparser.c_parser import ParseError

from softwarp.abi.debugging import Term
from softwarp.debugger import c_types
from softwarp.debugger.c_types import BOOL, INT, LONG, Array, CType, Kind, Pointer, Record, Scalar
from softwarp.debugger.names import Names
from softwarp.debugger.values import Formula, Value, either, narrowed, number
from softwarp.errors import DebuggerError

_LONGEST = 1_000  # characters
# For signed integers, for unsigned ones, and for floats.
_OPERATORS: dict[str, tuple[Term, ...]] = {
    "+": (Term.ADD, Term.ADD, Term.FADD),
    "-": (Term.SUB, Term.SUB, Term.FSUB),
    "*": (Term.MUL, Term.MUL, Term.FMUL),
    "/": (Term.DIV_S, Term.DIV_U, Term.FDIV),
    "%": (Term.REM_S, Term.REM_U),
    "&": (Term.AND, Term.AND),
    "|": (Term.OR, Term.OR),
    "^": (Term.XOR, Term.XOR),
    "<<": (Term.SHL, Term.SHL),
    ">>": (Term.ASHR, Term.LSHR),
    "==": (Term.EQUAL, Term.EQUAL, Term.FEQUAL),
    "<": (Term.LESS_S, Term.LESS_U, Term.FLESS),
}
_KEYWORDS = re.compile(r"(un)?signed|void|char|short|int|long|float|double")


def parsed(text: str, type_names: Sequence[str] = ()) -> Any:
    """C's grammar needs to know which names are types."""
    if len(text) > _LONGEST:
        raise DebuggerError(f"an expression may have at most {_LONGEST:,} characters")
    declarations = "".join(f"typedef int {name};" for name in type_names)
    try:
        if not re.search(r"[;{}#]", re.sub(r"'.'", "", text)):
            function = CParser().parse(f"{declarations} int f() {{ return {text}; }}").ext[-1]
            if expression := function.body.block_items[0].expr:
                return expression
    except (ParseError, RecursionError):
        pass
    raise DebuggerError(
        f"A syntax error in expression: {text}" if text else "an expression is needed"
    )


def check_syntax(text: str) -> None:
    """Before any kernel has told which names are types."""
    casts = re.findall(r"\(\s*([A-Za-z_]\w*)\s*(?:\*[*\s]*\)|\)\s*[\w(])", text)
    parsed(text, [name for name in casts if not _KEYWORDS.fullmatch(name)])


class Expressions:
    def __init__(self, names: Names, history: Sequence[Value]) -> None:
        self._names, self._history = names, history

    def _count(self, value: Value) -> int:
        return (self._names.evaluate(_converted(value, LONG).number) + 2**63) % 2**64 - 2**63

    def value(self, text: str) -> Value:
        first, is_repeated, count = text.partition("@")
        try:
            value = self._value(parsed(first.strip(), self._type_names(first)))
        except RecursionError:
            raise DebuggerError("the expression is nested too deeply") from None
        if not is_repeated:
            return value
        length = self._count(self.value(count))
        if not value.address or length <= 0:
            raise DebuggerError("`@` needs a value in memory, and a count above zero")
        return Value(Array(value.type, length), value.address)

    def condition(self, text: str) -> Formula:
        return _truth(self.value(text))

    def _type_names(self, text: str) -> list[str]:
        words = dict.fromkeys(re.findall(r"\(\s*(?:const\s+)?([A-Za-z_]\w*)[\s*]*\)", text))
        plain = (w for w in words if not (_KEYWORDS.fullmatch(w) or self._names.is_variable(w)))
        return [word for word in plain if self._names.type(word)]

    def _value(self, node: Any) -> Value:
        match type(node).__name__:
            case "ID":
                return self._named(node.name)
            case "Constant":
                return _constant(node.type, node.value)
            case "UnaryOp":
                return self._unary(node.op, node.expr)
            case "BinaryOp":
                return _binary(node.op, self._value(node.left), self._value(node.right))
            case "TernaryOp":
                return _choice(*map(self._value, (node.cond, node.iftrue, node.iffalse)))
            case "Cast":
                return _converted(self._value(node.expr), self._type(node.to_type))
            case "ArrayRef":
                indices = map(self._value, getattr(node.subscript, "exprs", [node.subscript]))
                return self._element(self._value(node.name), *indices)
            case "StructRef":
                return _member(self._value(node.name), node.field.name)
        raise DebuggerError("an expression can only look: it cannot assign, or call a function")

    def _named(self, name: str) -> Value:
        if not re.fullmatch(r"\$\d*", name):
            return self._names.value(name)
        index = int(name[1:] or len(self._history))
        if not 0 < index <= len(self._history):
            raise DebuggerError(f"History has not yet reached {name}.")
        return self._history[index - 1]

    def _element(self, array: Value, index: Value, *more: Value) -> Value:
        if more or isinstance(array.type, Record):
            return _strided_element(array, [index, *more])
        if array.address or not isinstance(array.type, Array):
            return _binary("+", array, index).target()
        position, element = self._count(index), array.type.element
        return array.part(position * element.size, element)

    def _type(self, node: Any) -> CType:
        match type(node).__name__:
            case "Typename" | "TypeDecl":
                return self._type(node.type)
            case "PtrDecl":
                return Pointer(self._type(node.type))
            case "IdentifierType":
                is_own = _KEYWORDS.fullmatch(node.names[0])
                found = c_types.spelt(node.names) if is_own else self._names.type(node.names[0])
            case _:
                found = self._names.type(getattr(node, "name", None) or "")
        if not found:
            raise DebuggerError("the type is not known here")
        return found

    def _unary(self, operator: str, node: Any) -> Value:
        if operator == "sizeof":
            type_ = (
                self._type(node) if type(node).__name__ == "Typename" else self._value(node).type
            )
            return Value(c_types.SIZE, computed=number(type_.size))
        x = self._value(node)
        match operator:
            case "*":
                return x.target()
            case "&" if x.address:
                return Value(Pointer(x.type), computed=x.address)
            case "&":
                raise DebuggerError("the value has no address, since it is not in memory")
            case "!":
                return _negated(x)
            case "~":
                return _binary("^", x, Value(INT, computed=number(-1)))
            case "+" | "-":
                return _binary("*", x, Value(INT, computed=number(int(f"{operator}1"))))
        raise DebuggerError(f"an expression can only look, and `{operator[-2:]}` would assign")


def _constant(kind: str, text: str) -> Value:
    try:
        return _literal(kind, text)
    except (ValueError, SyntaxError, TypeError, OverflowError):
        raise DebuggerError(f"{text} is no constant that the debugger reads") from None


def _literal(kind: str, text: str) -> Value:
    if kind == "char":
        return Value(
            c_types.CHAR, computed=narrowed(number(ord(ast.literal_eval(text))), 8, signed=True)
        )
    if kind == "string":
        raise DebuggerError("a string has no address on the device")
    if "int" not in kind:
        digits = text.rstrip("fFlL")
        real = float.fromhex(digits) if "x" in digits.lower() else float(digits)
        value = Value(
            c_types.DOUBLE, computed=number(*struct.unpack("<Q", struct.pack("<d", real)))
        )
        return _converted(value, c_types.FLOAT) if kind == "float" else value
    digits = text.rstrip("uUlL")
    amount = int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
    may_be_unsigned = "unsigned" in kind or digits[0] == "0"
    is_long = "long" in kind or amount >> (31 + may_be_unsigned)
    is_signed = "unsigned" not in kind and not amount >> (63 if is_long else 31)
    return Value(c_types.integer(8 if is_long else 4, signed=is_signed), computed=number(amount))


def _member(whole: Value, name: str) -> Value:
    """As in gdb, `.` and `->` mean the same."""
    whole = whole.target() if isinstance(whole.type, Pointer) else whole
    if not (found := whole.named(name)):
        raise DebuggerError(f"There is no member named {name} in {whole.type.name}.")
    return found


def _strided_element(array: Value, indices: list[Value]) -> Value:
    """Numba's arrays are records, and take an index for each axis."""
    data, strides = array.named("data"), array.named("strides")
    if not (data and strides and strides.type.size == LONG.size * len(indices)):
        raise DebuggerError(f"{array.type.name} cannot be indexed in this way")
    first = data.target()
    address = first.address
    for axis, index in enumerate(indices):
        stride = strides.part(axis * LONG.size, LONG)
        address += (*_binary("*", stride, _converted(index, LONG)).number, Term.ADD)
    return Value(first.type, address)


def _arithmetic(value: Value) -> Scalar:
    """The type in which it is computed with."""
    type_ = value.decayed().type
    if not isinstance(type_, Scalar | Pointer):
        raise DebuggerError(f"a value of type {type_.name} is not a number")
    if isinstance(type_, Pointer):
        return c_types.SIZE
    if type_.is_real:
        return c_types.DOUBLE if type_.size == 8 else c_types.FLOAT
    return INT if type_.size < 4 else c_types.integer(type_.size, signed=type_.kind is Kind.SIGNED)


def _common(x: Value, y: Value) -> Scalar:
    return max(map(_arithmetic, (x, y)), key=lambda t: (t.is_real, t.size, t.kind is Kind.UNSIGNED))


def _fitted(formula: Formula, type_: Scalar | Pointer) -> Value:
    if isinstance(type_, Pointer):
        return Value(type_, computed=formula)
    if type_.is_real:
        return Value(type_, computed=(*formula, *[Term.ROUND_TO_SINGLE] * (type_.size < 8)))
    return Value(
        type_, computed=narrowed(formula, 8 * type_.size, signed=type_.kind is Kind.SIGNED)
    )


def _converted(value: Value, type_: CType) -> Value:
    if not isinstance(type_, Scalar | Pointer) or type_.name in c_types.HALVES:
        raise DebuggerError(f"a value cannot be converted to {type_.name}")
    if type_ == BOOL:
        return Value(BOOL, computed=_truth(value))
    source, formula = _arithmetic(value), value.decayed().number
    if isinstance(type_, Scalar) and type_.is_real:
        change = Term.FROM_SIGNED if source.kind is Kind.SIGNED else Term.FROM_UNSIGNED
        return _fitted((*formula, *[change] * (not source.is_real)), type_)
    return _fitted((*formula, *[Term.TO_INTEGER] * source.is_real), type_)


def _negated(x: Value) -> Value:
    return _binary("==", x, Value(INT, computed=number(0)))


def _truth(x: Value) -> Formula:
    return _negated(_negated(x)).number


def _choice(condition: Value, x: Value, y: Value) -> Value:
    pointer = x.decayed().type
    type_ = pointer if isinstance(pointer, Pointer) else _common(x, y)
    then, otherwise = (_converted(each, type_).number for each in (x, y))
    return Value(type_, computed=either(_truth(condition), then, otherwise))


def _binary(operator: str, x: Value, y: Value) -> Value:
    x, y = x.decayed(), y.decayed()
    match operator:
        case "&&":
            return Value(BOOL, computed=either(_truth(x), _truth(y), number(0)))
        case "||":
            return Value(BOOL, computed=either(_truth(x), number(1), _truth(y)))
        case "!=":
            return _negated(_binary("==", x, y))
        case ">" | ">=":
            return _binary(operator.replace(">", "<"), y, x)
        case "<=":
            return _binary("||", _binary("<", x, y), _binary("==", x, y))
        case "+" if isinstance(y.type, Pointer) and not isinstance(x.type, Pointer):
            return _binary("+", y, x)
        case "+" | "-" if isinstance(x.type, Pointer):
            return _moved(operator, x, x.type, y)
    type_ = _arithmetic(x) if operator in ("<<", ">>") else _common(x, y)
    terms = _OPERATORS[operator][2 if type_.is_real else int(type_.kind is Kind.UNSIGNED) :]
    if not terms:
        raise DebuggerError(f"`{operator}` needs integers")
    formula = (*_converted(x, type_).number, *_converted(y, type_).number, terms[0])
    return Value(BOOL, computed=formula) if operator in ("==", "<") else _fitted(formula, type_)


def _moved(operator: str, x: Value, pointer: Pointer, y: Value) -> Value:
    size = number(pointer.target.size or 1)
    if isinstance(y.type, Pointer) and operator == "-":
        return Value(LONG, computed=(*x.number, *y.number, Term.SUB, *size, Term.DIV_S))
    if isinstance(y.type, Pointer) or _arithmetic(y).is_real:
        raise DebuggerError("only an integer can be added to a pointer")
    return Value(pointer, computed=(*x.number, *y.number, *size, Term.MUL, _OPERATORS[operator][0]))
