// Size as area. Choosing a tile adds a filter to the table, and so goes down into the tile.
import {el} from '../dom.js';
import {condition} from '../table/shape.js';
import {PALETTE_SIZE} from './chart.js';
import {figure, nothing, shareFigures} from './figure.js';
import {restOf, sum} from './source.js';
import {squarify} from './squarify.js';
import {compact, count, named, percent, plural, shortName} from './words.js';

/** @import {Picture} from './figure.js' */
/** @import {Item, Row, Source} from './source.js' */
/** @typedef {{source: Source, value: string, unit: string, levels: string[]}} Tree */
/** @typedef {Item & {key?: string, short?: string, children?: Tile[]}} Tile */

const MOST_TILES = 60;
const MOST_NESTED_TILES = 12; // More than these have no room for tiles inside.
const MOST_INNER_TILES = 200;
const HEIGHT = 360;
const LEVELS = ['project', 'module', 'function', 'name']; // The meanings of the identities that nest.
/** @type {Record<string, string>} The columns that are a size, and what each counts. */
const SIZES = {
  wasted_instructions: 'wasted instructions',
  instructions: 'instructions',
  TotalInstructionCount: 'instructions',
  InstructionCount: 'instructions',
  size: 'bytes',
  lowered_size: 'bytes',
  post_opt_lowered_size: 'bytes',
  bits: 'bits',
  tokens: 'tokens',
  hf_token_count: 'tokens',
};

/**
 * @param {Row[]} rows
 * @param {string} level
 * @param {string} value
 * @returns {Tile[]}
 */
const tilesOf = (rows, level, value) => rows.filter((row) => row[value] > 0)
  .map((row) => ({key: row[level] ?? '', label: named(row[level]), value: row[value],
    short: level === 'module' ? row.module.split('/').at(-1) : level === 'project' ? undefined : shortName(named(row[level]))}));

/** @param {Tile[]} tiles */
const sizeOf = (tiles) => sum(tiles.map((tile) => tile.value));

/**
 * The tiles below `path`, which has a key for each level above them.
 * @param {Tree} tree
 * @param {string[]} path
 */
async function loadTiles({source, value, levels}, path) {
  const here = source.narrowed(...path.map((key, i) => condition(levels[i], 'eq', key)));
  const [outer, inner] = levels.slice(path.length);
  const [totals, top] = await Promise.all([here.totals(value), here.top([outer], value, MOST_TILES)]);
  const tiles = tilesOf(top.rows, outer, value);
  const isNested = Boolean(inner) && tiles.length <= MOST_NESTED_TILES;
  const pairs = isNested ? (await here.top([outer, inner], value, MOST_INNER_TILES)).rows : [];
  for (const tile of tiles) {
    const rows = pairs.filter((row) => (row[outer] ?? '') === tile.key);
    const children = tilesOf(rows, inner, value);
    const rest = tile.value - sizeOf(children);
    if (children.length && rest > 0) children.push({label: `other ${inner}s`, value: rest, isRest: true});
    tile.children = children;
  }
  const total = totals[value] ?? 0;
  const rest = total - sizeOf(tiles);
  const others = rest > 0 ? top.total_rows - tiles.length : 0;
  return {tiles, rest: restOf(others, outer.toLowerCase(), rest), total, groups: top.total_rows, isNested};
}

/**
 * Positions are shares of the parent, so areas stay true when the window is resized.
 * @param {Tile[]} tiles
 * @param {{width: number, height: number}} size
 * @param {(tile: Tile, box: {width: number, height: number}, index: number) => HTMLElement} make
 */
function place(tiles, {width, height}, make) {
  return squarify(tiles.map((tile) => tile.value), width, height).map((box, i) => {
    const element = make(tiles[i], box, i);
    Object.assign(element.style, {left: `${100 * box.x / width}%`, top: `${100 * box.y / height}%`,
      width: `${100 * box.width / width}%`, height: `${100 * box.height / height}%`});
    return element;
  });
}

/**
 * @param {Tile[]} tiles
 * @param {{width: number, describe: (tile: Tile) => string, open?: (key: string) => void}} view
 */
function mosaic(tiles, {width, describe, open}) {
  /** @param {Tile} tile */
  const words = (tile) => [el('span', {}, tile.short ?? tile.label), el('small', {}, compact(tile.value))];
  /** @param {Tile} tile */
  const classOf = (tile) => tile.isRest ? 'tile tile-rest' : 'tile';
  return el('div', {class: 'treemap'}, ...place(tiles, {width, height: HEIGHT}, (tile, box, i) => {
    const {key, children = []} = tile;
    const opens = open && key !== undefined;
    const element = el(opens ? 'button' : 'div', {class: classOf(tile), title: describe(tile)},
      el('span', {class: 'tile-name'}, ...words(tile)),
      el('span', {class: 'tile-inside', 'aria-hidden': 'true'}, ...place(children, box, (child) =>
        el('span', {class: classOf(child), title: `${tile.label}\n${describe(child)}`},
          el('span', {class: 'tile-name'}, ...words(child))))));
    if (opens) element.addEventListener('click', () => open(key));
    element.style.setProperty('--tile', `var(--chart-${tiles.length <= MOST_NESTED_TILES ? i % PALETTE_SIZE + 1 : 1})`);
    return element;
  }));
}

/**
 * @param {Tree} tree
 * @param {string[]} path
 * @param {HTMLElement} stage
 * @returns {Promise<HTMLElement>}
 */
async function drawTreemap(tree, path, stage) {
  const {tiles, rest, total, groups, isNested} = await loadTiles(tree, path);
  if (tiles.length === 0) return nothing();
  const shown = tree.levels.slice(path.length, path.length + 2).map((level) => level.toLowerCase());
  if (groups === 1 && shown.length > 1) return drawTreemap(tree, [...path, tiles[0].key ?? ''], stage);
  const {where = [], filter} = tree.source.subject;
  const isOf = (/** @type {string} */ level) => (/** @type {string} */ spelt) => spelt.startsWith(condition(level, 'eq', ''));
  const opened = tree.levels.filter((level) => where.some(isOf(level))).at(-1);
  const up = opened === undefined ? undefined
    : el('button', {type: 'button', onclick: () => filter(where.filter((spelt) => !isOf(opened)(spelt)))}, `↑ Back to the ${opened}s`);
  const within = path.filter(Boolean).join(' / ');
  return figure({
    title: `Size by ${isNested ? shown.join(' and ') : shown[0]}${within && ` in ${within}`}`,
    note: `Area is ${tree.unit}: ${count(total)} in ${plural(groups, shown[0])}.` +
      (rest.length ? ` The largest ${tiles.length} are drawn, and have ${percent(sizeOf(tiles), total)}.` : '') +
      (shown.length > 1 ? ` Choose a ${shown[0]} to look inside.` : ''),
    figures: shareFigures([...tiles, ...rest], shown[0], tree.unit, total),
    controls: up,
  }, el('div', {}, mosaic(tiles, {
    width: stage.clientWidth || HEIGHT,
    describe: ({label, value}) => `${label}\n${count(value)} ${tree.unit} (${percent(value, total)})`,
    open: shown.length > 1 ? (key) => filter([...where, condition(tree.levels[path.length], 'eq', key)]) : undefined,
  // The rest is often most of the whole, and to scale it would leave no room for a name.
  }), rest.map(({label, value}) => el('p', {class: 'treemap-rest'},
    `${label}: ${count(value)} ${tree.unit} (${percent(value, total)}), not to scale`))));
}

/**
 * @param {Source} source
 * @returns {Picture[]}
 */
export function treemapPictures(source) {
  // A column with no role was named by the input, and may be anything.
  const value = Object.keys(SIZES).find((size) => source.columns.some(({name, role}) => name === size && role));
  const levels = source.columns.filter(({role, meaning}) => role === 'identity' && LEVELS.includes(meaning ?? ''))
    .map(({name}) => name);
  if (!value || levels.length === 0) return [];
  const tree = {source, value, unit: SIZES[value], levels};
  return [{name: 'Treemap', draw: (stage) => drawTreemap(tree, [], stage)}];
}
