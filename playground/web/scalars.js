// Works out a plan's uniforms from the parameters, as playground/core/ir/specs.py defines them.

/** @type {Record<string, (...args: number[]) => number | boolean>} */
const OPS = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  negative: (a) => -a,
  equal: (a, b) => a === b,
  not_equal: (a, b) => a !== b,
  where: (condition, yes, no) => (condition !== 0 ? yes : no),
  to_float32: Number,
  to_float64: Number,
  abs: Math.abs,
  divide: (a, b) => a / b,
  multiply: (a, b) => a * b,
  remainder,
  floor_divide: (a, b) => (b ? Math.round((a - remainder(a, b)) / b) : a / b),
  power: (a, b) => (a === 1 ? 1 : a ** b),
  less: (a, b) => a < b,
  less_equal: (a, b) => a <= b,
  and: (a, b) => a !== 0 && b !== 0,
  or: (a, b) => a !== 0 || b !== 0,
  minimum: Math.min,
  maximum: Math.max,
  sign: Math.sign,
  floor: Math.floor,
  ceil: Math.ceil,
  round: (a) => (Math.abs(a % 1) === 0.5 ? 2 * Math.round(a / 2) : Math.round(a)),
  sqrt: Math.sqrt,
  exp: Math.exp,
  expm1: Math.expm1,
  log: Math.log,
  log1p: Math.log1p,
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  sinh: Math.sinh,
  cosh: Math.cosh,
  tanh: Math.tanh,
  arctan2: Math.atan2,
  hypot: Math.hypot,
};

/** With the sign of the divisor. @param {number} a @param {number} b */
function remainder(a, b) {
  const rest = a % b;
  return rest && rest < 0 !== b < 0 ? rest + b : rest;
}

/** Each node's value: a float32, unless it has two words. @param {Scalar[]} scalars @param {Map<string, number>} numbers */
export function evaluate(scalars, numbers) {
  /** @type {number[]} */
  const values = [];
  for (const [op, attribute, words, ...places] of scalars) {
    let value = Number(attribute);
    if (op === "param") value = numbers.get(String(attribute)) ?? 0;
    else if (op !== "const") value = Number(OPS[op](...places.map((place) => values[place])));
    values.push(words === 2 ? value : Math.fround(value));
  }
  return values;
}
