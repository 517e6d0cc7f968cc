// #/trends?type=function_size&label.project=app&plot=instructions: a result's totals, job by job.
import {catalogue, getJson, isAmount} from './api.js';
import {el, field, fill, load, notice, select} from './dom.js';
import {formatCount} from './format.js';
import {joinButton} from './jobs/joining.js';
import {trendFigure} from './pictures/lines.js';
import {drawable} from './pictures/source.js';
import {currentQuery, href, keep, navigate, remember} from './router.js';
import {condition, rowConditions, wholeQuery} from './table/shape.js';
import {showTable} from './table/table.js';

/** @import {Job, Table} from './api.js' */

const MOST_JOBS = 2000;
const LINES_AT_FIRST = 2;

/** @param {URLSearchParams} query */
const labelsOf = (query) => [...query].filter(([name]) => name.startsWith('label.'));

/**
 * Each label that is chosen or that a recent job has, with its values.
 * @param {Job[]} jobs
 * @param {URLSearchParams} query
 */
function labelChoices(jobs, query) {
  /** @type {Map<string, Set<string>>} */
  const choices = new Map();
  const recent = jobs.flatMap((job) => Object.entries(job.labels).map(([key, value]) => [`label.${key}`, value]));
  for (const [name, value] of [...labelsOf(query), ...recent]) {
    choices.set(name, (choices.get(name) ?? new Set()).add(value));
  }
  return [...choices].sort(([a], [b]) => a.localeCompare(b));
}

/**
 * @param {string} type
 * @param {string[]} types
 * @param {Job[]} jobs
 * @param {URLSearchParams} query
 * @param {string} [subject] The result's column that names a function.
 */
function chooser(type, types, jobs, query, subject) {
  const start = condition(subject ?? '', 'eq', '');
  const followed = el('input', {placeholder: 'All together', spellcheck: 'false',
    value: query.getAll('where').find((spelt) => spelt.startsWith(start))?.slice(start.length)});
  const labels = labelChoices(jobs.filter((job) => job.types.includes(type)), query);
  const form = el('form', {class: 'card toolbar'},
    field('Analysis', select(types, type, {name: 'type'})),
    labels.map(([name, values]) => field(`Label ${name.slice('label.'.length)}`, select(
      [['', 'any'], ...[...values].filter(Boolean).sort()], query.get(name) ?? '', {name}))),
    subject && field('Follow one function', followed), el('button', {class: 'primary'}, 'Show'));
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    const chosen = Object.fromEntries([...form.querySelectorAll('select')]
      .map(({name, value}) => [name, value || null]));
    const name = followed.value.trim();
    navigate('/trends', {...chosen, all: Object.values(chosen).filter(Boolean).length === 1 ? 1 : null,
      ...chosen.type === type && {plot: currentQuery().getAll('plot'), where: name ? start + name : null}});
  });
  return form;
}

/**
 * The lines, and the boxes that choose them.
 * @param {Table} trend
 * @param {import('./api.js').Column[]} described
 */
function lines(trend, described) {
  const jobs = trend.rows.map(drawable);
  const names = trend.columns.filter((column) => isAmount({...described.find(({name}) => name === column.name), ...column}))
    .map((column) => column.name).sort((a, b) => Number(a === 'rows') - Number(b === 'rows'));
  const asked = currentQuery().getAll('plot').filter((name) => names.includes(name));
  const plotted = new Set(asked.length ? asked : names.slice(0, LINES_AT_FIRST));
  const figures = el('div', {class: 'trend-lines'});
  const draw = () => fill(figures, [...plotted].map((name) =>
    trendFigure(jobs, name, (id) => navigate(`/jobs/${id}`))));
  /** @param {string} name */
  function toggle(name) {
    if (!plotted.delete(name)) plotted.add(name);
    keep({plot: [...plotted]});
    draw();
  }
  draw();
  return [
    el('div', {class: 'toolbar trend-columns', role: 'group', 'aria-label': 'Columns to draw'},
      names.map((name) => el('label', {},
        el('input', {type: 'checkbox', checked: plotted.has(name), onchange: () => toggle(name)}), name))),
    jobs.length < trend.total_rows && el('p', {class: 'muted'},
      `The lines have the newest ${formatCount(jobs.length, 'job')} of ${trend.total_rows}.`),
    figures];
}

/**
 * Draws the lines again whenever the table's filters change.
 * @param {HTMLElement} container
 * @param {{path: string, type: string, fixed: URLSearchParams, described: import('./api.js').Column[]}} source
 * @param {AbortSignal} signal
 * @returns {import('./table/table.js').Source['onShown']}
 */
function linesFollower(container, {path, type, fixed, described}, signal) {
  let drawn = '';
  let latest = new AbortController();
  return ({shape}) => {
    const query = wholeQuery({...shape, where: rowConditions(shape), rollup: null, sort: [], columns: [], top: 0}, fixed);
    if (drawn === `?${query}`) return;
    drawn = `?${query}`;
    latest.abort();
    latest = new AbortController();
    const wanted = AbortSignal.any([signal, latest.signal]);
    load(container, wanted, async () => {
      /** @param {string} name @param {number} value */
      const ask = (name, value) => getJson(`${path}.json`, new URLSearchParams([...query, [name, `${value}`]]), wanted);
      const count = (await ask('limit', 0)).total_rows;
      if (count === 0) return null;
      /** @type {Table} */
      const trend = await ask('offset', Math.max(0, count - MOST_JOBS));
      const lacking = trend.rows.filter((row) => row['job.gap'] === 'not run').map((row) => ({id: row.job, types: [type]}));
      return [lacking.length > 0 && notice('info', `${formatCount(lacking.length, 'job')} did not run ${type}. `,
        joinButton('Run it now', lacking, signal)), ...lines(trend, described)];
    });
  };
}

/** @type {import('./router.js').View} */
export async function show(root, route, signal) {
  const {query} = route;
  const [analyses, {jobs}] = await Promise.all(
    [catalogue(), getJson('v1/jobs', {state: 'succeeded', limit: 1000}, signal)]);
  const types = analyses.filter((analysis) => !analysis.media_type).map((analysis) => analysis.name);
  const type = query.get('type') ?? jobs.flatMap((/** @type {Job} */ job) => job.types)
    .find((/** @type {string} */ name) => types.includes(name)) ?? types[0];
  // Totals of different projects make no line, so it opens on the newest job's.
  const project = jobs.find((/** @type {Job} */ job) => job.types.includes(type))?.labels.project;
  if (project && !labelsOf(query).length && !query.has('all')) query.set('label.project', project);
  query.set('type', type);
  remember(route.path, query);
  const source = {
    path: `v1/trends/${encodeURIComponent(type)}`,
    name: `${type}-trend`,
    described: analyses.find(({name}) => name === type)?.columns ?? [],
    type,
    fixed: new URLSearchParams([...labelsOf(query), ['gaps', '1']]),
    isTotalled: true,
    /** @type {import('./table/table.js').Source['cell']} */
    cell: (column, row) => (column === 'job' ? el('td', {}, el('a', {class: 'mono', href: href(`/jobs/${row.job}`)}, row.job)) : null),
    empty: 'No job has this result and these labels. Label each build’s job, as with project=app.',
  };
  const [pictures, table] = [el('div', {class: 'stack'}), el('div')];
  fill(root, el('h1', {}, 'Trends'),
    el('p', {class: 'muted'}, 'A result’s totals in each job with these labels. A point opens its job.'),
    chooser(type, types, jobs, query, source.described.find(({meaning}) => meaning === 'function')?.name), pictures, table);
  await showTable(table, {...source, onShown: linesFollower(pictures, source, signal)}, route, signal);
}
