// What stands above a table's rows: filters, the rollup, columns, sharing and pages.
import {curlLine, download, isAmount, isNumeric, withQuery} from '../api.js';
import {el, errorState, field, fill, select} from '../dom.js';
import {formatCount, formatNumber} from '../format.js';
import {describeCondition, OPERATORS, PAGE_SIZES, rowConditions, wholeQuery} from './shape.js';
import {withCondition, wrappable} from './grid.js';

/** @typedef {import('./table.js').Model} Model */

const FORMATS = ['csv', 'json'];
// What a rollup is sorted by, where the table has one of them and was not sorted by a sum.
const MAIN_FIGURES = ['wasted_instructions', 'TotalInstructionCount', 'ops', 'bytes', 'instructions', 'size', 'bits'];

/** @type {(model: Model, extension: string) => string} */
const wholeUrl = ({source, shape}, extension) => withQuery(`${source.path}.${extension}`, wholeQuery(shape, source.fixed));

/**
 * People copy numbers as the table shows them, and write 1e6.
 * @param {string} text
 */
function plainNumber(text) {
  const plain = text.trim().replace(/^\+|,(?=\d{3}\b)/g, '');
  return /e/i.test(plain) && Number.isInteger(Number(plain)) ? String(BigInt(Number(plain))) : plain;
}

/** @param {Model} model */
function filterForm(model) {
  const column = select([], null, {'aria-label': 'Column to filter', onchange: offerOperators});
  const operator = select([], null, {'aria-label': 'Test'});
  const value = el('input', {'aria-label': 'Value', placeholder: 'Value', spellcheck: 'false', autocomplete: 'off'});
  // Beside the rollup's own columns come those that it drops, which choose the rows beneath.
  const choices = () => [...model.offered, ...model.stored.filter((own) => !model.offered.some(({name}) => name === own.name))];

  function offerOperators() {
    const chosen = choices().find(({name}) => name === column.value);
    const names = chosen?.type === 'text' ? ['contains', 'matches', 'eq', 'ne']
      : chosen && isNumeric(chosen) ? ['gt', 'ge', 'lt', 'le', 'eq', 'ne'] : ['eq', 'ne'];
    fill(operator, names.map((name) => el('option', {value: name}, OPERATORS[name])));
    value.placeholder = chosen?.type === 'boolean' ? 'true or false' : 'Value';
  }

  function update() {
    const names = choices().map(({name}) => name);
    if (String(names) === String([...column.options].map((option) => option.value))) return;
    const chosen = names.includes(column.value) ? column.value : choices().find(({meaning}) => meaning === 'function')?.name;
    fill(column, names.map((name) => el('option', {value: name, selected: name === chosen}, name)));
    offerOperators();
  }

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const numeric = choices().some((choice) => choice.name === column.value && isNumeric(choice));
    model.change(withCondition(model, column.value, operator.value, numeric ? plainNumber(value.value) : value.value));
    value.value = '';
  }

  return {update, element: el('form', {class: 'toolbar filter', onsubmit: submit}, column, operator, value, el('button', {}, 'Filter'))};
}

/**
 * @param {string} name
 * @param {boolean} checked
 * @param {(checked: boolean) => void} toggle
 */
export function checkbox(name, checked, toggle) {
  return el('label', {class: 'check'},
    el('input', {type: 'checkbox', checked, 'data-key': `check ${name}`, onchange: (event) => toggle(event.target.checked)}),
    el('span', {}, wrappable(name)));
}

/**
 * A rollup has other columns, so the order and the choice of columns start afresh.
 * @param {Model} model
 * @param {string[] | null} rollup
 */
function rollUp(model, rollup) {
  const where = rollup ? model.shape.where : rowConditions(model.shape);
  const sums = model.stored.filter((column) => isAmount(column) && column.merge === 'sum' && !rollup?.includes(column.name));
  const figure = [model.shape.sort[0]?.name, ...MAIN_FIGURES].find((name) => sums.some((column) => column.name === name)) ?? sums[0]?.name ?? 'rows';
  model.change({rollup, where, having: [], columns: [], sort: rollup?.length ? [{name: figure, descending: true}] : []}, true);
}

/** @param {Model} model */
function rollupPanel(model) {
  /** @type {(name: string, checked: boolean) => void} */
  const toggle = (name, checked) => {
    const others = (model.shape.rollup ?? []).filter((other) => other !== name);
    rollUp(model, checked ? [...others, name] : others.length ? others : null);
  };
  return [
    el('div', {class: 'toolbar'}, el('span', {class: 'grow muted'}, 'One row for each value of these columns, with the others added up.'),
      el('button', {'data-key': 'total', onclick: () => rollUp(model, [])}, 'One total')),
    el('div', {class: 'checks'}, model.stored.map(({name}) => (
      checkbox(name, Boolean(model.shape.rollup?.includes(name)), (checked) => toggle(name, checked))))),
  ];
}

/** @param {Model} model */
function columnsPanel(model) {
  const all = model.offered.map(({name}) => name);
  const shown = () => (model.shape.columns.length ? model.shape.columns : all);
  /** @param {string[]} names The last column cannot be taken away. */
  const choose = (names) => model.change({columns: names.length === all.length ? [] : names.length ? names : shown(), offset: model.shape.offset});
  const texts = model.offered.filter((column) => !isNumeric(column)).map(({name}) => name);
  return [
    el('div', {class: 'toolbar'},
      el('span', {class: 'grow'}, checkbox('Demangle names', model.shape.demangle, (demangle) => model.change({demangle}))),
      el('button', {'data-key': 'all', onclick: () => choose(all)}, 'Show all'),
      texts.length > 0 && el('button', {'data-key': 'texts', onclick: () => choose(texts)}, 'Hide numbers')),
    el('div', {class: 'checks'}, all.map((name) => checkbox(name, shown().includes(name), (checked) => (
      choose(all.filter((other) => (other === name ? checked : shown().includes(other)))))))),
  ];
}

/**
 * Text to take away. Without HTTPS a page has no clipboard, and the button only selects it.
 * @param {string} label
 * @param {string} text
 */
export function copyable(label, text) {
  const input = el('input', {class: 'mono', readonly: true, value: text, onfocus: (event) => event.target.select()});
  const button = el('button', {type: 'button', 'aria-label': `Copy: ${label}`, async onclick() {
    input.select();
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = copied ? 'Copied' : 'Press Ctrl+C';
    if (!copied) input.focus();
  }}, 'Copy');
  return el('div', {class: 'toolbar copyable'}, field(label, input), button);
}

/** @param {Model} model */
function sharePanel(model) {
  return [copyable('Link to this view', location.href), copyable('The same rows with curl', curlLine(wholeUrl(model, 'csv')))];
}

/**
 * @param {string} text
 * @param {() => string} url
 * @param {string} filename
 * @param {HTMLElement} trouble Where to say that it failed.
 */
export function downloadButton(text, url, filename, trouble) {
  return el('button', {class: 'download', onclick() {
    fill(trouble);
    download(url(), filename).catch((error) => fill(trouble, errorState(error, 'The download failed')));
  }}, text);
}

/** @param {Model} model */
export function toolbar(model) {
  const panels = new Map([['Roll up', rollupPanel], ['Columns', columnsPanel], ['Share', sharePanel]]);
  const filter = filterForm(model);
  const panel = el('div', {class: 'card stack'});
  const trouble = el('div');
  let open = '';
  const openers = [...panels.keys()].map((name) => el('button', {onclick() {
    open = open === name ? '' : name;
    update();
  }}, name));
  const top = el('input', {type: 'number', min: 1, class: 'top', placeholder: 'Top N', 'aria-label': 'Only the first rows',
    onchange: (event) => model.change({top: Math.max(Math.floor(Number(event.target.value)), 0)})});
  const downloads = FORMATS.map((extension) => (
    downloadButton(extension.toUpperCase(), () => wholeUrl(model, extension), `${model.source.name}.${extension}`, trouble)));

  function update() {
    filter.update();
    top.value = String(model.shape.top || '');
    downloads.forEach((button, i) => fill(button, FORMATS[i].toUpperCase(), el('small', {}, model.shape.top ? ` top ${model.shape.top}` : ' all rows')));
    for (const opener of openers) opener.ariaExpanded = String(opener.textContent === open);
    fill(panel, panels.get(open)?.(model));
  }

  const element = el('div', {class: 'stack'},
    el('div', {class: 'toolbar'}, filter.element, el('div', {class: 'toolbar'}, top, openers, downloads)),
    panel, trouble);
  return {element, update};
}

/**
 * The filters and the rollup in force, each with a way to remove it.
 * @param {Model} model
 */
export function chips(model) {
  const {where, having, rollup} = model.shape;
  /** @type {(text: string, remove: () => void) => HTMLElement} */
  const chip = (text, remove) => el('button', {class: 'chip', title: text, 'aria-label': `Remove: ${text}`, onclick: remove}, el('span', {}, text));
  return (where.length > 0 || having.length > 0 || rollup) && el('div', {class: 'toolbar'},
    where.map((spelt) => chip(describeCondition(spelt), () => model.change({where: model.shape.where.filter((other) => other !== spelt)}))),
    having.map((spelt) => chip(`total ${describeCondition(spelt)}`, () => model.change({having: having.filter((other) => other !== spelt)}))),
    rollup && chip(rollup.length ? `Rolled up by ${rollup.join(', ')}` : 'One total', () => rollUp(model, null)));
}

/**
 * @param {Model} model
 * @param {import('../api.js').Table} page
 */
export function pager({shape: {offset, limit}, change}, {rows, total_rows: total}) {
  const end = offset + rows.length;
  /** @type {(text: string, to: number, enabled: boolean) => HTMLElement} */
  const step = (text, to, enabled) => el('button', {'data-key': text, disabled: !enabled, onclick: () => change({offset: to})}, text);
  const sizes = [...new Set([...PAGE_SIZES, limit])].sort((a, b) => a - b);
  return el('nav', {class: 'toolbar', 'aria-label': 'Pages'},
    el('span', {class: 'count', role: 'status'},
      rows.length < total && `${formatNumber(offset + 1)}–${formatNumber(end)} of `, formatCount(total, 'row')),
    (rows.length < total || total > PAGE_SIZES[0]) && [
      select(sizes.map((size) => [String(size), `${size} a page`]), String(limit), {
        'aria-label': 'Rows a page', 'data-key': 'limit', onchange: (event) => change({limit: Number(event.target.value)}),
      }),
      el('div', {class: 'toolbar'},
        step('First', 0, offset > 0), step('Previous', Math.max(offset - limit, 0), offset > 0),
        step('Next', end, end < total), step('Last', Math.floor((total - 1) / limit) * limit, end < total)),
    ]);
}
