// Call paths as a flame graph that grows downwards. Choosing a frame makes it the whole width.
import {el} from '../dom.js';
import {currentQuery, keep} from '../router.js';
import {drawInto, figure, nothing, shareFigures} from './figure.js';
import {largest, sumsBy} from './source.js';
import {count, percent, shortName} from './words.js';

/** @import {Picture} from './figure.js' */
/** @import {Row, Source} from './source.js' */
/** @typedef {{name: string, path: string[], value: number, children: Map<string, Frame>}} Frame */

/** @type {Record<string, [name: string, column: string, unit: string][]>} */
const MEASURES = {
  call_stacks: [['Flame graph of operations', 'ops', 'operations'], ['Flame graph of bytes moved', 'bytes_moved', 'bytes moved']],
  allocation_stacks: [['Flame graph of bytes', 'bytes', 'allocated bytes'], ['Flame graph of objects', 'objects', 'objects']],
};
const NARROWEST = 0.002;
const MOST_FIGURES = 30;

/**
 * @param {Row[]} rows
 * @param {string} column
 */
function treeOf(rows, column) {
  /** @type {Frame} */
  const root = {name: 'all', path: [], value: 0, children: new Map()};
  for (const row of rows) {
    let frame = root;
    root.value += row[column] ?? 0;
    for (const name of String(row.stack).split(';').map((text) => text.trim())) {
      const child = frame.children.get(name) ?? {name, path: [...frame.path, name], value: 0, children: new Map()};
      frame.children.set(name, child);
      child.value += row[column] ?? 0;
      frame = child;
    }
  }
  return root;
}

/**
 * @param {Frame} frame
 * @param {{least: number, describe: (frame: Frame) => string, open: (path: string[]) => void}} view
 * @returns {HTMLElement}
 */
function flame(frame, view) {
  const children = [...frame.children.values()].filter(({value}) => value > view.least).sort((a, b) => b.value - a.value);
  return el('div', {class: 'flame'},
    el('button', {type: 'button', title: view.describe(frame), onclick: () => view.open(frame.path)}, shortName(frame.name)),
    el('div', {}, children.map((child) => {
      const element = flame(child, view);
      element.style.width = `${100 * child.value / frame.value}%`;
      return element;
    })));
}

/**
 * @param {Source} source
 * @param {string} column
 * @param {string} unit
 * @param {HTMLElement} stage
 * @returns {Promise<HTMLElement>}
 */
async function drawFlames(source, column, unit, stage) {
  const rows = await source.groups(['stack'], column);
  const root = treeOf(rows, column);
  if (!root.value) return nothing();
  const top = currentQuery().getAll('frame').reduce((frame, name) => frame.children.get(name) ?? frame, root);
  /** @param {string[]} path */
  function open(path) {
    keep({frame: path});
    drawInto(stage, () => drawFlames(source, column, unit, stage), source.signal);
  }
  const paths = largest(sumsBy(rows, (row) => String(row.stack), (row) => row[column] ?? 0), MOST_FIGURES, 'path');
  return figure({
    title: `Call paths by ${unit}`,
    note: `Width is ${unit}, with what a function calls: ${count(top.value)} of ${count(root.value)}. ` +
      `Frames narrower than ${percent(NARROWEST, 1)} count in their caller, and are not drawn.`,
    figures: shareFigures(paths, 'path', unit, root.value),
    controls: top === root ? undefined : el('button', {type: 'button', onclick: () => open([])}, '↑ Back to all'),
  }, el('div', {class: 'flames'}, flame(top, {least: top.value * NARROWEST, open,
    describe: ({name, value}) => `${name}\n${count(value)} ${unit} (${percent(value, root.value)})`})));
}

/**
 * @param {Source} source
 * @returns {Picture[]}
 */
export function flamePictures(source) {
  return (MEASURES[source.type] ?? []).map(([name, column, unit]) => ({name, draw: (stage) => drawFlames(source, column, unit, stage)}));
}
