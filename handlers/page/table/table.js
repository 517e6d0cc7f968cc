// A table that the daemon sorts, filters, rolls up and pages. The browser holds one page of it.
import {getJson} from '../api.js';
import {el, emptyState, errorState, fill, loadingState} from '../dom.js';
import {remember} from '../router.js';
import {readShape, routeQuery, wholeQuery} from './shape.js';
import {chips, pager, toolbar} from './controls.js';
import {grid} from './grid.js';

/**
 * @typedef {import('../api.js').Column} Column
 * @typedef {import('./shape.js').Shape} Shape
 *
 * @typedef {object} Source
 * @property {string} path With no extension, such as "v1/trends/loops".
 * @property {string} name For downloads.
 * @property {URLSearchParams} [fixed] Parameters of every request, such as partial=1.
 * @property {Column[]} [described] From the catalogue, for each column's help and merge rule.
 * @property {string} [empty] What it means that there is no row at all.
 * @property {(column: string, row: Record<string, any>) => HTMLElement | null} [cell] Draws a cell in its own way.
 * @property {boolean} [isTotalled] Its rows are totals already, which is what a filter then tests.
 * @property {(model: Model) => void} [onShown] Called after each new page.
 *
 * @typedef {object} Model What the controls show, and how they change it.
 * @property {Source} source
 * @property {Shape} shape
 * @property {Column[]} stored The table's own columns.
 * @property {Column[]} offered The columns after the rollup.
 * @property {(changes: Partial<Shape>, isStep?: boolean) => void} change Starts from the first row,
 *   unless told. Back returns from a step.
 */

/**
 * Gives the columns that a rollup has, or with null the table's own. Each is asked for at most once.
 * @param {Source} source
 */
function columnFinder(source) {
  /** @type {Map<string, Column[]>} */
  const known = new Map();
  /** @param {Column} column */
  const describe = (column) => ({...source.described?.find(({name}) => name === column.name), ...column});
  /** @type {(rollup: string[] | null, seen: Column[] | false, signal: AbortSignal) => Promise<Column[]>} */
  return async (rollup, seen, signal) => {
    const query = wholeQuery({...readShape(new URLSearchParams()), rollup, demangle: false}, source.fixed);
    query.set('limit', '0');
    const columns = seen || known.get(String(query))
      || /** @type {Column[]} */ ((await getJson(`${source.path}.json`, query, signal)).columns);
    known.set(String(query), columns);
    return columns.map(describe);
  };
}

/**
 * @param {Model} model
 * @param {import('../api.js').Table} page
 */
function rowsOrAdvice(model, page) {
  if (page.rows.length) return grid(model, page);
  if (page.total_rows) {
    return emptyState('The table ends before this page', el('button', {onclick: () => model.change({})}, 'Go to the first page'));
  }
  if (model.shape.where.length || model.shape.having.length) {
    return emptyState('No row meets the filters', el('button', {onclick: () => model.change({where: [], having: []})}, 'Clear the filters'));
  }
  return emptyState('No rows', model.source.empty ?? 'The inputs have nothing that this table lists.');
}

/**
 * Redraws, and gives the focus and the sideways scroll back to what replaces their holders.
 * @param {HTMLElement} root
 * @param {() => void} draw
 */
function keepingPlace(root, draw) {
  const focused = document.activeElement;
  const key = root.contains(focused) ? focused?.getAttribute('data-key') ?? '' : null;
  const left = root.querySelector('.scroll')?.scrollLeft;
  draw();
  root.querySelector('.scroll')?.scrollTo({left});
  if (key === null || focused?.isConnected) return;
  const heir = root.querySelector(`[data-key="${CSS.escape(key)}"]:enabled`);
  (heir instanceof HTMLElement ? heir : root).focus({preventScroll: true});
}

/**
 * Fills `container`, and resolves once the first page shows. The shape comes from the route's
 * query, and each change goes back into the URL, whose other parameters are kept.
 * @param {HTMLElement} container
 * @param {Source} source
 * @param {{path: string, query: URLSearchParams}} route
 * @param {AbortSignal} signal
 */
export async function showTable(container, source, route, signal) {
  const [controls, applied, pages, body] = [el('div'), el('div'), el('div'), el('div', {}, loadingState())];
  const root = el('section', {class: 'stack table-view', 'aria-label': 'Table', tabindex: -1}, controls, applied, pages, body);
  const findColumns = columnFinder(source);
  let latest = new AbortController();
  /** @type {Model} */
  const model = {source, shape: readShape(route.query), stored: [], offered: [], change};
  const bar = toolbar(model);

  /** @type {Model['change']} */
  function change(changes, isStep = false) {
    model.shape = {...model.shape, offset: 0, ...changes};
    remember(route.path, routeQuery(model.shape), isStep);
    refresh();
  }

  /** @param {AbortSignal} wanted */
  async function fetchPage(wanted) {
    const {shape} = model;
    const query = wholeQuery(shape, source.fixed);
    query.set('offset', String(shape.offset));
    query.set('limit', String(shape.top ? Math.max(Math.min(shape.limit, shape.top - shape.offset), 0) : shape.limit));
    /** @type {import('../api.js').Table} */
    const page = await getJson(`${source.path}.json`, query, wanted);
    const offered = await findColumns(shape.rollup, !shape.columns.length && page.columns, wanted);
    const stored = await findColumns(null, false, wanted);
    wanted.throwIfAborted();
    Object.assign(model, {offered, stored});
    return {...page, total_rows: Math.min(page.total_rows, shape.top || Infinity)};
  }

  /** @param {unknown} error */
  function failure(error) {
    return el('div', {class: 'stack'}, errorState(error, 'The table cannot be shown'), el('div', {class: 'toolbar'},
      el('button', {onclick: refresh}, 'Try again'),
      el('button', {onclick: () => change(readShape(new URLSearchParams()))}, 'Reset the view')));
  }

  async function refresh() {
    latest.abort();
    latest = new AbortController();
    const wanted = AbortSignal.any([signal, latest.signal]);
    root.ariaBusy = 'true';
    const {page, error} = await fetchPage(wanted).then(
      (table) => ({page: table, error: null}), (cause) => ({page: null, error: cause}));
    if (wanted.aborted) return;
    keepingPlace(root, () => {
      controls.hidden = !model.stored.length;
      bar.update();
      fill(applied, chips(model));
      fill(body, page ? rowsOrAdvice(model, page) : failure(error));
      fill(pages, page && page.rows.length > 0 && pager(model, page));
    });
    root.ariaBusy = 'false';
    if (page) source.onShown?.(model);
  }

  controls.hidden = true;
  fill(controls, bar.element);
  fill(container, root);
  await refresh();
}
