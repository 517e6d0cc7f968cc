// A page of rows, and the dialog that shows one of them in full.
import {isAmount, isNumeric} from '../api.js';
import {el} from '../dom.js';
import {formatNumber} from '../format.js';
import {condition, rowConditions} from './shape.js';

/**
 * @typedef {import('../api.js').Column} Column
 * @typedef {import('./table.js').Model} Model
 * @typedef {Record<string, any>} Row
 */

/** @type {Record<string, string>} How to lay out text, by its column's meaning. */
const KINDS = {sentence: 'prose', module: 'path', file: 'path', function: 'name subject', name: 'name', hash: 'name'};
// A cell shows a few lines, so more than this would only slow the layout.
const CELL_CHARACTERS = 400;
const PATH_CHARACTERS = 28;
const FOLD_FROM_CHARACTERS = 60;
const MOST_NESTING = 30;
// From this many columns on, the function stays in view beside them.
const WIDE_COLUMNS = 14;

/** @param {Column} column */
const kindOf = (column) => (isNumeric(column) ? 'number' : KINDS[column.meaning ?? ''] ?? 'word');

/**
 * Turns long template arguments into <…>, since they would push a method's name out of its cell.
 * @param {string} text
 */
function foldTemplates(text) {
  // Private-use characters stand for the brackets that are done, from the innermost outwards.
  let folded = text;
  for (let depth = 0, before = ''; folded !== before && depth < MOST_NESTING; depth++) {
    before = folded;
    folded = folded.replace(/(?<=\w)(?<!operator)<([^<>]*)>/g, (_, inner) => `\ue000${inner.length > 12 ? '…' : inner}\ue001`);
  }
  return folded.replaceAll('\ue000', '<').replaceAll('\ue001', '>');
}

/**
 * A long name may wrap between its words.
 * @param {string} name
 */
export function wrappable(name) {
  const words = name.length > 14 ? name.split(/(?<=_)|(?<=[a-z])(?=[A-Z])/) : [name];
  return words.flatMap((word, index) => (index ? [el('wbr'), word] : word));
}

/**
 * @param {Column} column
 * @param {any} value Not null.
 */
function cellText(column, value) {
  if (isAmount(column)) {
    return (column.name.endsWith('_delta') && value > 0 ? '+' : '') + formatNumber(value);
  }
  const text = String(value);
  if (kindOf(column) === 'path' && text.length > PATH_CHARACTERS) {
    // A path is told from others by its end.
    const cut = Math.min(...[text.indexOf('/', text.length - PATH_CHARACTERS), text.lastIndexOf('/')].filter((at) => at > 0));
    if (cut < text.length) return `…${text.slice(cut)}`;
  }
  const short = text.length > FOLD_FROM_CHARACTERS ? foldTemplates(text) : text;
  return short.length > CELL_CHARACTERS ? `${short.slice(0, CELL_CHARACTERS)}…` : short;
}

/**
 * Lets a line break after a scope or a folder, and not within <…>.
 * @param {string} text
 */
function breakable(text) {
  return text.split(/(<…>)|(?<=::|\/)/).filter(Boolean).flatMap((part) => {
    if (part === '<…>') return el('span', {class: 'folded'}, part);
    return /(::|\/)$/.test(part) ? [part, el('wbr')] : part;
  });
}

/**
 * @param {Column} column
 * @param {any} value
 */
function cell(column, value) {
  const kind = kindOf(column);
  if (value === null) return el('td', {class: `${kind} null`}, '–');
  const text = cellText(column, value);
  if (column.name === 'change') return el('td', {}, el('span', {class: `badge ${value === 'changed' ? '' : 'info'}`}, text));
  const emphasis = value === 0 ? ' null' : column.name.endsWith('_delta') ? ' delta' : '';
  return el('td', {class: kind + emphasis, title: column.type === 'text' || column.type === 'real' ? String(value) : null},
    kind === 'number' ? text : el('div', {}, breakable(text)));
}

/**
 * A click goes from the likelier direction to the other, and then to no order. Shift adds a key.
 * @param {Model} model
 * @param {Column} column
 * @param {boolean} keepOthers
 */
function sortBy({shape, change}, column, keepOthers) {
  const {name} = column;
  const first = isAmount(column);
  const now = shape.sort.find((key) => key.name === name);
  const next = now && now.descending !== first ? [] : [{name, descending: now ? !first : first}];
  if (!keepOthers) change({sort: next});
  else change({sort: now ? shape.sort.flatMap((key) => (key === now ? next : key)) : [...shape.sort, ...next]});
}

/**
 * @param {Model} model
 * @param {Column} column
 */
function heading(model, column) {
  const key = model.shape.sort.find(({name}) => name === column.name);
  return el('th', {scope: 'col', class: kindOf(column), 'aria-sort': key && (key.descending ? 'descending' : 'ascending')},
    el('button', {
      title: column.help,
      'aria-label': column.name,
      'data-key': `sort ${column.name}`,
      onclick: (event) => sortBy(model, column, event.shiftKey),
    }, wrappable(column.name)));
}

/**
 * The change that adds a filter. It tests what is on the screen, so of a total it tests the total.
 * @param {Model} model
 * @param {string} name
 * @param {string} operator
 * @param {string} value
 */
export function withCondition({shape, source, offered}, name, operator, value) {
  const isTotal = source.isTotalled || (shape.rollup && !shape.rollup.includes(name) && offered.some((column) => column.name === name));
  const list = isTotal ? 'having' : 'where';
  return {[list]: [...new Set([...shape[list], condition(name, operator, value)])]};
}

/**
 * @param {Model} model
 * @param {Column[]} columns
 * @param {Row} row
 * @param {number} number
 */
function showRow(model, columns, row, number) {
  const {rollup} = model.shape;
  /** @type {(name: string, operator: string) => string} */
  const test = (name, operator) => condition(name, operator, String(row[name] ?? ''));
  /** @type {(text: string, label: string, changes: Partial<import('./shape.js').Shape>) => HTMLElement} */
  const action = (text, label, changes) => el('button', {'aria-label': label, onclick() {
    dialog.close();
    model.change(changes, true);
  }}, text);
  const filters = (/** @type {string} */ name) => [
    action('Only', `Only this ${name}`, withCondition(model, name, 'eq', String(row[name] ?? ''))),
    action('Hide', `Hide this ${name}`, withCondition(model, name, 'ne', String(row[name] ?? '')))];
  const members = rollup?.every((name) => name in row) && action('Show its rows', 'Show its rows', {
    where: [...rowConditions(model.shape), ...rollup.map((name) => test(name, 'eq'))], having: [], rollup: null, sort: [], columns: [], top: 0,
  });
  const title = `Row ${formatNumber(number)}`;
  /** @type {HTMLDialogElement} */
  const dialog = el('dialog', {class: 'row-detail', 'aria-label': title, onclose: (event) => event.target.remove()},
    el('div', {class: 'toolbar'}, el('h2', {class: 'grow'}, title), members,
      el('button', {autofocus: true, onclick: () => dialog.close()}, 'Close')),
    el('dl', {}, columns.map(({name, help}) => el('div', {},
      el('dt', {title: help}, name),
      el('dd', {class: row[name] === null ? 'muted' : 'mono'}, String(row[name] ?? '–')),
      el('dd', {class: 'actions'}, filters(name))))));
  document.querySelector('main')?.append(dialog);
  dialog.showModal();
}

/**
 * @param {Model} model
 * @param {import('../api.js').Table} page
 */
export function grid(model, page) {
  const described = page.columns.map((column) => model.offered.find(({name}) => name === column.name) ?? column);
  // Columns that the user chose stay, even if they are empty.
  const empty = described.filter(({name}) => !model.shape.columns.length && page.rows.every((row) => (row[name] ?? '') === ''));
  const columns = described.filter((column) => !empty.includes(column) || empty.length === described.length);
  const rows = page.rows.map((row, index) => {
    const number = model.shape.offset + index + 1;
    const open = () => showRow(model, described, row, number);
    return el('tr', {onclick: (event) => !event.target.closest('a') && (event.target.closest('button') || !String(getSelection())) && open()},
      el('th', {scope: 'row'}, el('button', {'aria-label': `Open row ${number}`}, formatNumber(number))),
      columns.map((column) => model.source.cell?.(column.name, row) ?? cell(column, row[column.name])));
  });
  return [el('div', {class: 'scroll'}, el('table', {class: columns.length >= WIDE_COLUMNS ? 'data wide' : 'data'},
    el('thead', {}, el('tr', {}, el('th', {scope: 'col', 'aria-label': 'Row'}, '#'), columns.map((column) => heading(model, column)))),
    el('tbody', {}, rows))),
  columns.length < described.length && el('small', {}, `Empty on this page, and so left out: ${empty.map(({name}) => name).join(', ')}.`)];
}
