// Works out the daemon's expressions and conditions, which are written in Python, for given sizes.

/** @typedef {(sizes: Map<string, number>) => number} Formula A condition gives 1 or 0, and a missing symbol NaN. */

const TOKEN = /[\p{L}\p{M}\p{N}_]+|\/\/|[<>=!]=|\S/gu;

/** From the loosest to the tightest. @type {Record<string, (a: number, b: number) => number | boolean>[]} */
const OPERATORS = [
  { or: (a, b) => a || b },
  { and: (a, b) => a && b },
  {
    "==": (a, b) => a === b,
    "!=": (a, b) => a !== b,
    "<": (a, b) => a < b,
    "<=": (a, b) => a <= b,
    ">": (a, b) => a > b,
    ">=": (a, b) => a >= b,
  },
  { "+": (a, b) => a + b, "-": (a, b) => a - b },
  { "*": (a, b) => a * b, "//": (a, b) => Math.floor(a / b), "%": (a, b) => a - b * Math.floor(a / b) },
];

/** The words of an expression, among which are its symbols. @param {string} text @returns {string[]} */
export const wordsOf = (text) => text.match(TOKEN) ?? [];

/** @param {string} text @returns {Formula} */
export function compile(text) {
  const tokens = wordsOf(text).reverse();

  /** @param {number} level An index into OPERATORS. @returns {Formula} */
  function expression(level) {
    if (level === OPERATORS.length) return operand();
    let formula = expression(level + 1);
    while (Object.hasOwn(OPERATORS[level], tokens.at(-1) ?? "")) {
      const [left, apply, right] = [formula, OPERATORS[level][tokens.pop() ?? ""], expression(level + 1)];
      formula = (sizes) => Number(apply(left(sizes), right(sizes)));
    }
    return formula;
  }

  /** @returns {Formula} */
  function operand() {
    const token = tokens.pop() ?? "";
    if (/^\d+$/.test(token)) return () => Number(token);
    if (token === "-") {
      const negated = operand();
      return (sizes) => -negated(sizes);
    }
    if (token === "(") return listed()[0];
    if (tokens.at(-1) !== "(") return (sizes) => sizes.get(token) ?? NaN;
    tokens.pop();
    const [choose, choices] = [token === "min" ? Math.min : Math.max, listed()];
    return (sizes) => choose(...choices.map((choice) => choice(sizes)));
  }

  /** The expressions up to the closing parenthesis. */
  function listed() {
    const formulas = [expression(0)];
    while (tokens.pop() === ",") formulas.push(expression(0));
    return formulas;
  }

  const formula = expression(0);
  return tokens.length === 0 ? formula : () => NaN;
}
