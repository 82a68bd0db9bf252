// Works out a plan's uniforms from the parameters, in float32, as playground/core/ir/specs.py defines them.

/** @type {Record<string, (...args: number[]) => number | boolean>} */
const REAL_OPS = {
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

/** @type {Record<string, (...args: Point[]) => Point>} */
const COMPLEX_OPS = {
  broadcast: (a) => a,
  add: ([a, b], [c, d]) => [a + c, b + d],
  subtract: ([a, b], [c, d]) => [a - c, b - d],
  multiply: ([a, b], [c, d]) => [a * c - b * d, a * d + b * c],
  divide: ([a, b], [c, d]) => [(a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d)],
  negative: ([a, b]) => [-a, -b],
  equal: ([a, b], [c, d]) => [Number(a === c && b === d), 0],
  not_equal: ([a, b], [c, d]) => [Number(a !== c || b !== d), 0],
  where: ([a, b], yes, no) => (a !== 0 || b !== 0 ? yes : no),
  abs: ([a, b]) => [Math.hypot(a, b), 0],
  complex: ([a], [b]) => [a, b],
  real: ([a]) => [a, 0],
  imag: ([, b]) => [b, 0],
  conj: ([a, b]) => [a, -b],
};

/** With the sign of the divisor. @param {number} a @param {number} b */
function remainder(a, b) {
  const rest = a % b;
  return rest && rest < 0 !== b < 0 ? rest + b : rest;
}

/** Each node's real and imaginary parts. @param {Scalar[]} scalars @param {Map<string, number>} numbers */
export function evaluate(scalars, numbers) {
  /** @type {Point[]} */
  const values = [];
  for (const [op, attribute, ...places] of scalars) {
    const args = places.map((place) => values[place]);
    let value;
    if (op === "param") value = [numbers.get(String(attribute)) ?? 0, 0];
    else if (op === "const") value = [...(attribute ?? [])].map(Number);
    else if (op in REAL_OPS && !args.some(([, imag]) => imag))
      value = [Number(REAL_OPS[op](...args.map(([real]) => real))), 0];
    else value = COMPLEX_OPS[op](...args);
    values.push([Math.fround(value[0]), Math.fround(value[1])]);
  }
  return values;
}
