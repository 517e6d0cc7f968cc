// The ways in which the list and a job's own page describe a job.
import {el} from '../dom.js';
import {formatCount, formatDuration, formatNumber} from '../format.js';
import {href} from '../router.js';

/** @typedef {import('../api.js').Job} Job */

/** @type {Record<string, string>} */
const TONES = {running: 'info', succeeded: 'good', partial: 'warn', failed: 'bad',
  pass: 'good', inconclusive: 'warn', fail: 'bad'};

/** @param {Job} job */
export function hasEnded(job) {
  return job.state !== 'queued' && job.state !== 'running';
}

/**
 * @param {string} state
 * @param {string} [text]
 */
export function stateBadge(state, text = state) {
  return el('span', {class: `badge ${TONES[state] ?? ''}`}, text);
}

/** @param {Job} job */
export function stateBadges({state, verdict, pinned}) {
  return [stateBadge(state), verdict && stateBadge(verdict, `gate: ${verdict}`), pinned && stateBadge('pinned')];
}

/** @param {Job} job */
export function labelLinks(job) {
  return Object.entries(job.labels).map(([key, value]) => (
    el('a', {class: 'label', href: href('/jobs', {[`label.${key}`]: value})}, `${key}=${value}`)));
}

/** @param {Job} job */
export function durationOf({seconds}) {
  return seconds !== null && formatDuration(seconds);
}

/** @param {Job} job */
export function sourceText({source: {corpus_dir: path, uploads = 0, names = []}}) {
  const shown = names.slice(0, 3);
  return path ?? shown.join(', ') + (uploads > shown.length ? ` and ${formatNumber(uploads - shown.length)} more` : '');
}

/** @param {Job} job */
export function filtersText({filters}) {
  return Object.entries(filters).map(([name, value]) => `${name}=${value}`).join(', ');
}

/** @param {Job} job */
export function inputsDone({inputs}) {
  return inputs.succeeded + inputs.failed + inputs.skipped;
}

/** @param {Job} job */
export function progressText(job) {
  if (job.waiting_for) return `Waiting for ${job.waiting_for}`;
  if (job.state === 'queued') return 'Waiting for a worker';
  if (!job.inputs.total) return 'Listing the inputs';
  const left = job.eta_seconds === null ? '' : `, about ${formatDuration(job.eta_seconds)} left`;
  return `${formatNumber(inputsDone(job))} of ${formatCount(job.inputs.total, 'input')}${left}`;
}

/** @param {Job} job */
export function inputsText({inputs: {succeeded, cached, failed, skipped}}) {
  return [`${formatCount(succeeded, 'input')} read${cached ? ` (${formatNumber(cached)} cached)` : ''}`,
    failed && `${formatNumber(failed)} failed`, skipped && `${formatNumber(skipped)} skipped`].filter(Boolean).join(', ');
}
