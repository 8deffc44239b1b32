/** Choices that follow from a seed alone. */
export function randomOf(seed: number) {
  let counter = seed * 1_000_003;
  function below(limit: number) {
    let bits = Math.imul(++counter, 0x9e3779b1);
    bits = Math.imul(bits ^ (bits >>> 15), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) % limit;
  }
  return {
    below,
    oneIn: (cases: number) => below(cases) === 0,
    pick: (choices) => choices[below(choices.length)],
    /** From `least` to `most` things. */
    some: (least: number, most: number, make) => Array.from({ length: least + below(most - least + 1) }, make),
  };
}
