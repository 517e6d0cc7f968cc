// Bars of the largest few of something: opcodes, passes, blocks.
import {isNumeric} from '../api.js';
import {axis, chart, countAxis, wrap} from './chart.js';
import {figure, nothing, shareFigures} from './figure.js';
import {largest, restOf, sum, sumsBy} from './source.js';
import {count, named, percent, shorten} from './words.js';

/** @import {Palette} from './chart.js' */
/** @import {Picture} from './figure.js' */
/** @import {Item, Source} from './source.js' */
/** @typedef {{title: string, noun: string, unit: string}} Wording */
/** @typedef {{label: string, data: number[], colour: (palette: Palette) => string}} Part */

export const MOST_BARS = 15;

/** @type {Record<string, Wording & {name: string, key: string, value: string, within?: string}>} */
const GROUPED = {
  bitstream_blocks: {name: 'Blocks', title: 'Bits by kind of block',
    noun: 'block', unit: 'bits', key: 'block', value: 'bits'},
  bitstream_records: {name: 'Records', title: 'Bits by kind of record',
    noun: 'record', unit: 'bits', key: 'record', value: 'bits', within: 'block'},
  executed_instructions: {name: 'Opcodes', title: 'Executed instructions by opcode',
    noun: 'opcode', unit: 'instructions', key: 'opcode', value: 'count'},
  instruction_mix: {name: 'Opcodes', title: 'Machine instructions by opcode',
    noun: 'opcode', unit: 'instructions', key: 'Instruction', value: 'Count'},
  remark_passes: {name: 'Passes', title: 'Remarks by pass',
    noun: 'pass', unit: 'remarks', key: 'pass', value: 'remarks'},
  call_names: {name: 'Callees', title: 'Direct calls by callee',
    noun: 'callee', unit: 'calls', key: 'call_names', value: 'rows'},
};

/**
 * @param {Wording} wording
 * @param {Item[]} items
 * @param {Part[]} [parts] What each bar is stacked from.
 */
export function barFigure({title, noun, unit}, items, parts = []) {
  const total = sum(items.map((item) => item.value));
  if (total === 0) return nothing();
  const isCut = items.at(-1)?.isRest;
  const note = `${count(total)} ${unit} in all.` +
    (isCut ? ` The largest ${items.length - 1} have a bar each, and the last bar is the rest.` : '');
  const figures = shareFigures(items, noun, unit, total).map((row, i) =>
    [...row, ...parts.map((part) => i === 0 ? part.label : part.data[i - 1])]);
  /** @param {Palette} palette */
  const datasets = (palette) => parts.length
    ? parts.map(({label, data, colour}) => ({label, data, backgroundColor: colour(palette)}))
    : [{label: unit, data: items.map((item) => item.value),
      backgroundColor: items.map((item) => item.isRest ? palette.rest : palette.series[0])}];
  /**
   * @this {any}
   * @param {number} index
   */
  function tick(index) {
    return shorten(items[index].label, this.chart.width / 18);
  }
  return figure({title, note, figures}, chart((palette) => ({
    type: 'bar',
    data: {labels: items.map((item) => item.label), datasets: datasets(palette)},
    options: {
      indexAxis: 'y',
      interaction: {mode: 'index', axis: 'y', intersect: false},
      scales: {
        x: {...countAxis(unit), stacked: true},
        y: {...axis(noun), stacked: true, grid: {display: false},
          ticks: {autoSkip: false, callback: tick}},
      },
      plugins: {
        legend: {display: parts.length > 0},
        tooltip: {callbacks: {
          title: (/** @type {any[]} */ [bar]) => wrap(bar.label),
          label: (/** @type {any} */ bar) =>
            `${bar.dataset.label}: ${count(bar.raw)} (${percent(bar.raw, total)})`,
        }},
      },
    },
  }), Math.max(items.length, 5) * 19 + (parts.length ? 90 : 60)));
}

/** @param {Source} source */
async function drawGrouped(source) {
  const {key, value, within, ...wording} = GROUPED[source.type];
  const [top, totals] = await Promise.all([source.top(within ? [within, key] : [key], value, MOST_BARS), source.totals(value)]);
  const items = top.rows.map((row) => ({label: (within ? `${named(row[within])}: ` : '') + named(row[key]), value: row[value] ?? 0}));
  const rest = totals[value] - sum(items.map((item) => item.value));
  return barFigure(wording, [...items, ...restOf(top.total_rows - items.length, wording.noun, rest)]);
}

/**
 * For a table that has a column for each thing counted.
 * @param {Source} source
 * @param {Wording} wording
 * @param {(column: string) => string} labelOf
 */
async function drawColumnTotals(source, wording, labelOf) {
  const names = source.columns.filter((column) => isNumeric(column) || column.type === 'boolean')
    .map((column) => column.name);
  if (names.length === 0) return nothing();
  const [totals] = (await source.query({rollup: '', limit: 1})).rows;
  const sums = sumsBy(names, labelOf, (name) => totals[name] ?? 0);
  return barFigure(wording, largest(sums, MOST_BARS, wording.noun));
}

/**
 * @param {Source} source
 * @returns {Picture[]}
 */
export function barPictures(source) {
  if (Object.hasOwn(GROUPED, source.type)) {
    return [{name: GROUPED[source.type].name, draw: () => drawGrouped(source)}];
  }
  if (source.has('Ret', 'GetElementPtr')) {
    const wording = {title: 'Instructions by opcode', noun: 'opcode', unit: 'instructions'};
    return [{name: 'Opcodes', draw: () => drawColumnTotals(source, wording, (name) => name)}];
  }
  if (source.type === 'passes') {
    const wording = {title: 'Changes by pass: one for each function that a run of it changed',
      noun: 'pass', unit: 'changes'};
    // SROAPass1 and SROAPass2 are two runs of one pass.
    return [{name: 'Passes',
      draw: () => drawColumnTotals(source, wording, (name) => name.replace(/\d+$/, ''))}];
  }
  return [];
}
