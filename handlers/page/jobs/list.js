// The list of jobs, which keeps itself up to date.
import {getJson} from '../api.js';
import {pause} from '../connection.js';
import {el, emptyState, errorState, field, fill, loadingState, select} from '../dom.js';
import {formatNumber, formatTime} from '../format.js';
import {durationOf, hasEnded, inputsText, labelLinks, progressText, sourceText, stateBadges} from './summary.js';
import {labelsAsText, parseLabels} from '../labels.js';
import {href, remember} from '../router.js';

/** @typedef {import('../api.js').Job} Job */

const PAGE_SIZE = 50;
const REFRESH_MS = 1500;
const STATES = ['queued', 'running', 'succeeded', 'partial', 'failed', 'cancelled'];

/** @param {Job} job */
function jobRow(job) {
  return el('tr', {},
    el('td', {}, el('a', {class: 'mono', href: href(`/jobs/${job.id}`)}, job.id), el('br'),
      el('small', {}, formatTime(job.created_at))),
    el('td', {}, el('div', {class: 'toolbar'}, stateBadges(job))),
    el('td', {}, el('div', {class: 'toolbar'}, labelLinks(job))),
    el('td', {}, job.types.join(', ')),
    el('td', {class: 'source-name'}, el('code', {}, sourceText(job)), el('br'), hasEnded(job) ? inputsText(job) : progressText(job)),
    el('td', {class: 'number'}, durationOf(job)));
}

/**
 * @param {{jobs: Job[], total: number}} found
 * @param {URLSearchParams} query
 */
function listing({jobs, total}, query) {
  if (!jobs.length) {
    return String(query) ? emptyState('No job matches', el('a', {href: '#/jobs'}, 'Show all jobs'))
      : emptyState('No jobs yet', el('a', {href: '#/'}, 'Start the first one'));
  }
  const offset = Number(query.get('offset'));
  /** @type {(text: string, to: number) => HTMLElement} */
  const link = (text, to) => el('a', {class: 'button',
    href: href('/jobs', {...Object.fromEntries(query), offset: to > 0 ? to : null})}, text);
  return [
    el('div', {class: 'scroll'}, el('table', {class: 'data jobs'},
      el('thead', {}, el('tr', {}, ['Job', 'State', 'Labels', 'Analyses', 'Inputs'].map((name) => el('th', {}, name)),
        el('th', {class: 'number'}, 'Took'))),
      el('tbody', {}, jobs.map(jobRow)))),
    el('div', {class: 'toolbar'},
      el('span', {class: 'grow muted'},
        `${formatNumber(offset + 1)}–${formatNumber(offset + jobs.length)} of ${formatNumber(total)}`),
      offset > 0 && link('Newer', offset - PAGE_SIZE), offset + jobs.length < total && link('Older', offset + PAGE_SIZE)),
  ];
}

/**
 * Makes `old` look like `fresh`, and leaves alone every node that is the same, so that a click, a
 * scroll position, a selection and the focus outlast an update.
 * @param {Element} old
 * @param {Element} fresh
 */
function patch(old, fresh) {
  /** @param {Node} node A job's row is known by its link, and any other node by its place. */
  const keyOf = (node, /** @type {number} */ index) => (node instanceof HTMLTableRowElement && node.querySelector('a')?.href) || index;
  const present = new Map([...old.childNodes].map((node, index) => [keyOf(node, index), node]));
  const wanted = [...fresh.childNodes].map((node, index) => {
    const twin = present.get(keyOf(node, index));
    if (!twin?.cloneNode().isEqualNode(node.cloneNode())) return node;
    if (twin instanceof Element && node instanceof Element) patch(twin, node);
    return twin;
  });
  for (const node of present.values()) if (!wanted.includes(node)) node.remove();
  wanted.forEach((node, index) => old.childNodes[index] === node || old.insertBefore(node, old.childNodes[index] ?? null));
}

/** @type {import('../router.js').View} */
export async function show(root, route, signal) {
  let {query} = route;
  let shown = '';
  const list = el('div', {class: 'stack'}, loadingState());
  const trouble = el('div');
  const labels = el('input', {type: 'search', size: 36, placeholder: 'project=app, branch=main',
    value: labelsAsText(query), onchange: filter});
  const state = select([['', 'any'], ...STATES], query.get('state'), {onchange: filter});

  async function refresh() {
    const asked = query;
    const found = await getJson('v1/jobs', {...Object.fromEntries(asked), limit: PAGE_SIZE}, signal);
    const now = `${asked} ${JSON.stringify(found)}`;
    if (asked !== query || now === shown) return;
    shown = now;
    patch(list, el('div', {}, listing(found, asked)));
  }

  async function filter() {
    try {
      query = new URLSearchParams({...parseLabels(labels.value), ...state.value ? {state: state.value} : {}});
      remember('/jobs', query);
      fill(trouble);
      await refresh();
    } catch (error) {
      fill(trouble, errorState(error, 'That filter does not work'));
    }
  }

  fill(root,
    el('div', {class: 'toolbar'}, el('h1', {class: 'grow'}, 'Jobs'), el('a', {class: 'button primary', href: '#/'}, 'New job')),
    el('div', {class: 'toolbar'}, field('Labels', labels), field('State', state)), trouble, list);
  while (!signal.aborted) {
    // A new row must not move another from under a button that is being pressed.
    if (!shown || !(document.hidden || list.matches(':active'))) await refresh();
    await pause(REFRESH_MS);
  }
}
