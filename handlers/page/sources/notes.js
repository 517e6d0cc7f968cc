// The remarks and loop verdicts that stand beside a line.
import {el} from '../dom.js';
import {formatCount, formatNumber, formatSize} from '../format.js';
import {groupBy, isRoutine, isScalarLoop, total} from './data.js';

/**
 * @typedef {import('./data.js').Note} Note
 * @typedef {import('./data.js').Row} Row
 */

const REMARKS_SHOWN = 2;
const VARIANTS_SHOWN = 20;
const FUNCTIONS_SHOWN = 5;
/** @type {Record<string, string>} */
const TONES = {failure: 'bad', missed: 'bad', passed: 'good'};

/**
 * The first items, and a button that puts the rest in its place.
 * @template Item
 * @param {Item[]} items
 * @param {number} shown
 * @param {(item: Item) => HTMLElement} draw
 */
function firstOf(items, shown, draw) {
  if (items.length <= shown + 1) return items.map(draw);
  const more = el('button', {class: 'more', onclick: () => {
    const rest = document.createDocumentFragment();
    for (const item of items.slice(shown)) rest.append(draw(item));
    const next = rest.querySelector('summary, a');
    more.replaceWith(rest);
    if (next instanceof HTMLElement) next.focus({preventScroll: true});
  }}, `${formatNumber(items.length - shown)} more`);
  return [...items.slice(0, shown).map(draw), more];
}

/** @param {Row[]} rows */
function places(rows) {
  const names = [...new Set(rows.map((row) => row.function))];
  const rest = names.length - FUNCTIONS_SHOWN;
  const columns = [...new Set(rows.map((row) => row.column))].sort((a, b) => a - b);
  return el('small', {}, `Column ${columns.join(', ')} in `, names.slice(0, FUNCTIONS_SHOWN).join('; '),
    rest > 0 && ` and ${formatCount(rest, 'other function')}`);
}

/**
 * @param {Note} note
 * @param {number} wordings
 */
function tally({count, hotness}, wordings = 1) {
  return el('small', {class: 'tally'}, [count > 1 && `×${formatNumber(count)}`,
    wordings > 1 && `${formatNumber(wordings)} variants`,
    hotness !== null && `hotness ${formatNumber(hotness)}`].filter(Boolean).join(' · '));
}

/**
 * @param {string} className
 * @param {import('../dom.js').Child[]} summary
 * @param {() => HTMLElement[]} details Called when it is first opened.
 */
function foldable(className, summary, details) {
  const element = el('details', {class: className}, el('summary', {}, ...summary));
  element.addEventListener('toggle', () => element.append(...details()), {once: true});
  return element;
}

/** @param {Note} note */
function remarkNote(note) {
  const [{message, name}] = note.rows;
  const variants = [...groupBy(note.rows, (row) => row.message)];
  return foldable(`note ${TONES[note.type] ?? ''}`, [
    el('span', {class: 'kind'}, note.type), el('span', {class: 'pass'}, note.pass),
    el('span', {class: 'message'}, message || name), tally(note, variants.length),
  ], () => firstOf(variants, VARIANTS_SHOWN, ([text, rows]) => (
    el('p', {}, text || name, rows.length > 1 && ` ×${formatNumber(total(rows, 'rows'))}`, places(rows)))));
}

/** @param {Note} note */
function loopNote(note) {
  const [{width, interleave, reasons, advice}] = note.rows;
  const copies = total(note.rows, 'copies');
  const vectorized = total(note.rows, 'vectorized_copies');
  const [tone, verdict] = vectorized === 0 ? ['warn', 'Loop not vectorized']
    : vectorized < copies ? ['warn', `Loop vectorized in ${vectorized} of ${copies} copies`]
      : ['good', 'Loop vectorized'];
  const shape = [width > 0 && `width ${width}`, interleave > 1 && `interleaved ${interleave}`].filter(Boolean);
  return foldable(`note loop ${tone}`, [
    el('span', {class: 'kind'}, verdict), el('span', {class: 'message'}, shape.join(', ')), tally(note),
    reasons && el('span', {class: 'prose'}, reasons),
    advice && el('span', {class: 'prose'}, el('strong', {}, 'Try: '), advice),
  ], () => [el('p', {}, places(note.rows))]);
}

/** @param {Note} note */
function costNote({rows}) {
  const [bytes, flops] = [total(rows, 'bytes_moved'), total(rows, 'flops')];
  return el('div', {class: 'note cost'}, el('span', {}, el('span', {class: 'kind'}, formatCount(total(rows, 'ops'), 'operation')), ' ',
    el('small', {}, [bytes && `${formatSize(bytes)} moved`, flops && formatCount(flops, 'flop')].filter(Boolean).join(' · '))));
}

/**
 * A loop that did not vectorize is never folded away.
 * @param {Note[]} notes
 * @param {boolean} foldsRoutine
 */
export function drawNotes(notes, foldsRoutine) {
  const loops = notes.filter((note) => note.type === 'loop');
  const remarks = notes.filter((note) => note.type !== 'loop' && note.type !== 'cost');
  const routine = foldsRoutine ? remarks.filter(isRoutine) : [];
  return el('div', {class: 'notes'}, notes.filter((note) => note.type === 'cost').map(costNote),
    loops.filter(isScalarLoop).map(loopNote), firstOf(loops.filter((note) => !isScalarLoop(note)), REMARKS_SHOWN, loopNote),
    firstOf(remarks.filter((note) => !routine.includes(note)), REMARKS_SHOWN, remarkNote),
    routine.length > 0 && foldable('note routine', [el('small', {}, formatCount(total(routine, 'count'), 'routine remark'))], () => routine.map(remarkNote)));
}
