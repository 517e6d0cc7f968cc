// The frame of every picture: its title, what it adds up to, and its figures as a table.
import {el, errorState} from '../dom.js';
import {count, percent} from './words.js';

/** @import {Item} from './source.js' */
/** @typedef {(stage: HTMLElement) => Promise<HTMLElement>} Draw */
/** @typedef {{name: string, draw: Draw}} Picture */
/** @typedef {(string | number | null)[][]} Figures The first row has the headings. */

/** @type {WeakMap<HTMLElement, Draw>} So that a slow answer does not replace a later choice. */
const latest = new WeakMap();

/**
 * Shows what `draw` makes, or why it failed. The control that had the focus keeps it.
 * @param {HTMLElement} stage
 * @param {Draw} draw
 * @param {AbortSignal} signal
 */
export async function drawInto(stage, draw, signal) {
  latest.set(stage, draw);
  stage.setAttribute('aria-busy', 'true');
  const drawing = await draw(stage).catch((error) => errorState(error, 'There is no picture'));
  if (signal.aborted || latest.get(stage) !== draw) return;
  const hadFocus = stage.contains(document.activeElement);
  stage.replaceChildren(drawing);
  stage.removeAttribute('aria-busy');
  if (hadFocus) /** @type {HTMLElement | null} */ (stage.querySelector('select, button'))?.focus();
}

/** @param {string} reason */
export const nothing = (reason = 'There is nothing to draw for these rows.') =>
  el('p', {class: 'picture-message'}, reason);

/** @param {Figures} figures */
function figuresTable([headings, ...rows]) {
  /**
   * @param {'th' | 'td'} tag
   * @param {Figures[0]} row
   */
  const line = (tag, row) => el('tr', {}, ...row.map((cell) =>
    el(tag, {}, typeof cell === 'number' ? count(cell) : cell ?? '')));
  return el('table', {class: 'data'}, el('thead', {}, line('th', headings)),
    el('tbody', {}, ...rows.map((row) => line('td', row))));
}

/**
 * @param {Item[]} items
 * @param {string} noun
 * @param {string} unit
 * @param {number} total
 * @returns {Figures}
 */
export const shareFigures = (items, noun, unit, total) => [[noun, unit, 'share'],
  ...items.map(({label, value}) => [label, value, percent(value, total)])];

/**
 * @param {{title: string, note: string, figures: Figures, controls?: HTMLElement}} parts
 * @param {HTMLElement} drawing
 */
export function figure({title, note, figures, controls}, drawing) {
  drawing.querySelector('canvas')?.setAttribute('aria-label', `${title}. ${note}`);
  return el('figure', {class: 'card picture'},
    el('figcaption', {}, el('div', {}, el('h3', {}, title), el('p', {}, note)), controls),
    drawing,
    el('details', {}, el('summary', {}, 'Figures'),
      el('div', {class: 'scroll picture-figures', tabindex: '0'}, figuresTable(figures))));
}
