// What stands above a job's tabs: its state, its actions, and whatever went wrong.
import {download, getJson, jobPath, request, requestJson} from '../api.js';
import {el, errorState, fill, load, notice} from '../dom.js';
import {formatCount, formatNumber, formatTime} from '../format.js';
import {durationOf, hasEnded, inputsText, labelLinks, stateBadges} from './summary.js';
import {href, navigate} from '../router.js';

/** @typedef {import('../api.js').Job} Job */

const SHOWN_AT_ONCE = 3;
const FAILURES_LISTED = 200;

/** @param {Job} job */
export function jobHeader(job) {
  const path = jobPath(job.id);
  const badges = el('span', {class: 'toolbar'}, stateBadges(job));
  const trouble = el('div');

  /**
   * @param {string} text
   * @param {() => Promise<unknown>} act
   * @param {import('../dom.js').Attributes} [attributes]
   */
  const action = (text, act, attributes) => el('button', {...attributes,
    onclick: () => act().then(() => fill(trouble), (error) => fill(trouble, errorState(error)))}, text);

  const pin = action(job.pinned ? 'Unpin' : 'Pin', async () => {
    const now = await requestJson(`${path}/pin`, {method: job.pinned ? 'DELETE' : 'PUT'});
    Object.assign(job, {pinned: now.pinned});
    fill(pin, job.pinned ? 'Unpin' : 'Pin');
    fill(badges, stateBadges(now));
  }, {title: 'A pinned job is never removed for its age or size'});

  async function remove() {
    if (!confirm('Delete this job, with its upload and its results?')) return;
    await request(path, {method: 'DELETE'});
    navigate('/jobs');
  }

  const facts = [formatTime(job.created_at), hasEnded(job) && inputsText(job),
    durationOf(job) && `took ${durationOf(job)}`, `LLVM ${job.llvm_version}`];
  return el('header', {class: 'job-header'},
    el('div', {class: 'toolbar'},
      el('h1', {}, 'Job ', el('span', {class: 'muted'}, job.id)), badges, el('span', {class: 'grow'}),
      el('div', {class: 'toolbar'},
        hasEnded(job) ? [
          el('a', {class: 'button', href: href('/compare', {head: job.id})}, 'Compare'),
          el('a', {class: 'button', href: href('/', {input: job.id})}, 'Other analyses'),
        ] : action('Cancel', () => request(`${path}/cancel`, {method: 'POST'})),
        pin, action('Delete', remove, {class: 'danger'}))),
    el('div', {class: 'toolbar muted'}, job.joins && el('a', {href: href(`/jobs/${job.joins}`)}, `Part of job ${job.joins}`),
      labelLinks(job), facts.filter(Boolean).join(' · ')),
    trouble);
}

/** @param {import('../dom.js').Child[]} items */
function shortList(items) {
  const lines = items.map((item) => el('li', {}, item));
  const rest = lines.splice(SHOWN_AT_ONCE);
  return [el('ul', {}, lines),
    rest.length > 0 && el('details', {}, el('summary', {}, `${formatNumber(rest.length)} more`), el('ul', {}, rest))];
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 */
function failedInputs(job, signal) {
  const path = `${jobPath(job.id)}/errors`;
  const list = el('div');
  load(list, signal, async () => {
    /** @type {import('../api.js').Table} */
    const {rows, total_rows: total} = await getJson(path, {limit: FAILURES_LISTED}, signal);
    // An input that cannot be read fails in the same words for each analysis.
    const distinct = new Map(rows.map((row) => {
      const place = [[row.project, row.module].filter(Boolean).join('/'), row.function].filter(Boolean).join(', ');
      return [`${place}\0${row.message}`, [el('code', {}, place), ': ', row.message]];
    }));
    return [shortList([...distinct.values()]), total > rows.length && el('p', {}, 'The CSV file has more.')];
  });
  const save = () => download(`${path}.csv`, 'errors.csv').catch((error) => fill(list, errorState(error)));
  return notice('bad', el('div', {class: 'toolbar'},
    el('strong', {class: 'grow'}, `${formatCount(job.inputs.failed, 'input')} failed`,
      job.state === 'partial' && ', so the results are incomplete'),
    el('button', {onclick: save}, 'Save the errors')), list);
}

/**
 * @param {Job} job One that has ended.
 * @param {AbortSignal} signal
 */
export function jobNotices(job, signal) {
  return [
    job.error && errorState(job.error.message, 'The job failed'),
    job.inputs.failed > 0 && job.state !== 'cancelled' && failedInputs(job, signal),
    job.warnings.length > 0 && notice('warn',
      el('strong', {}, formatCount(job.warnings.length, 'warning')), shortList(job.warnings)),
  ];
}
