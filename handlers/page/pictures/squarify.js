// The squarified treemap layout of Bruls, Huizing and van Wijk.

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * How far from square the worst of these areas is, when they lie in a strip along `side`.
 * @param {number[]} areas
 * @param {number} side
 */
function worstRatio(areas, side) {
  const square = (areas.reduce((a, b) => a + b) / side) ** 2;
  return Math.max(...areas.map((area) => Math.max(area / square, square / area)));
}

/**
 * A box for each value, with an area in proportion. Together they fill the rectangle.
 * @param {number[]} values All above 0, and best with the largest first.
 * @param {number} width
 * @param {number} height
 */
export function squarify(values, width, height) {
  const scale = width * height / values.reduce((a, b) => a + b, 0);
  const areas = values.map((value) => value * scale);
  const free = {x: 0, y: 0, width, height};
  /** @type {Box[]} */
  const boxes = [];
  while (areas.length > 0) {
    const isColumn = free.width >= free.height;
    const side = isColumn ? free.height : free.width;
    const strip = areas.splice(0, 1);
    while (areas.length > 0 && worstRatio([...strip, areas[0]], side) <= worstRatio(strip, side)) {
      strip.push(...areas.splice(0, 1));
    }
    const depth = strip.reduce((a, b) => a + b) / side;
    let along = 0;
    for (const area of strip) {
      boxes.push(isColumn ? {x: free.x, y: free.y + along, width: depth, height: area / depth}
        : {x: free.x + along, y: free.y, width: area / depth, height: depth});
      along += area / depth;
    }
    free[isColumn ? 'x' : 'y'] += depth;
    free[isColumn ? 'width' : 'height'] -= depth;
  }
  return boxes;
}
