// Adding analyses to a job that has ended.
import {getJson, jobPath, requestJson, withQuery} from '../api.js';
import {el, errorState} from '../dom.js';
import {reload} from '../router.js';
import {hasEnded} from './summary.js';

/** @import {Job} from '../api.js' */

const POLL_SECONDS = 20;

/** @param {{state: string} | undefined} holder A job, or one of its results. */
export const hasRows = (holder) => holder?.state === 'succeeded' || holder?.state === 'partial';

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Job>}
 */
export async function waitForEnd(id, signal) {
  for (;;) {
    const job = await getJson(jobPath(id), {wait: POLL_SECONDS}, signal);
    if (hasEnded(job)) return job;
  }
}

/**
 * A button that runs the analyses on each job's inputs, and then shows the view afresh.
 * @param {string} text
 * @param {{id: string, types: string[]}[]} wanted
 * @param {AbortSignal} signal
 */
export function joinButton(text, wanted, signal) {
  async function run() {
    for (const {id, types} of wanted) {
      const made = await requestJson(withQuery(`${jobPath(id)}/analyses`, {type: types.join()}), {method: 'POST'});
      const {error} = await waitForEnd(made.id, signal);
      if (error) throw new Error(`Job ${id}: ${error.message}`);
    }
    reload();
  }
  const button = el('button', {onclick() {
    Object.assign(button, {disabled: true, textContent: 'Running…'});
    run().catch((error) => signal.aborted || button.replaceWith(errorState(error, 'The analysis did not run')));
  }}, text);
  return button;
}
