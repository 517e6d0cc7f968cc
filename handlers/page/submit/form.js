// The form that starts a job. With ?input=ID it adds analyses to that job.
import {catalogue, getJson, jobPath, requestJson, withQuery} from '../api.js';
import {el, errorState, field, fill, loadingState, notice} from '../dom.js';
import {formatDuration, formatSize} from '../format.js';
import {waitForEnd} from '../jobs/joining.js';
import {filtersText, sourceText} from '../jobs/summary.js';
import {labelsAsText, parseLabels} from '../labels.js';
import {checkUnchanged} from './picking.js';
import {href, navigate} from '../router.js';
import {analysisChooser} from './analyses.js';
import {inputChooser} from './inputs.js';
import {asOneFile, watchedTransport} from './upload.js';

/**
 * The form's named controls as the API takes them: text in the query, and files as parts.
 * @param {HTMLFormElement} form
 */
function readParameters(form) {
  const query = new URLSearchParams();
  const parts = new FormData();
  for (const [name, value] of new FormData(form)) {
    if (typeof value === 'string') {
      for (const line of value.split(/\r?\n/).map((text) => text.trim()).filter(Boolean)) query.append(name, line);
    } else if (value.name) {
      parts.append(name, value);
    }
  }
  return {query, parts};
}

/**
 * @param {string} path
 * @param {ReturnType<typeof readParameters>} parameters
 * @param {File | null} input
 * @param {import('../api.js').Options} options
 * @returns {Promise<import('../api.js').Job>}
 */
function send(path, {query, parts}, input, options) {
  const hasParts = !parts.keys().next().done;
  if (input && hasParts) parts.append('file', input);
  else if (input) query.set('filename', input.name);
  // A file's own type must not go along: application/json would mean parameters.
  const body = hasParts ? parts : input?.slice();
  return requestJson(withQuery(path, query), {...options, method: 'POST', body});
}

/** @param {() => void} cancel */
function uploadMeter(cancel) {
  const started = performance.now();
  const bar = el('progress', {'aria-label': 'Upload'});
  const text = el('span', {class: 'grow'}, 'Sending…');
  return {
    element: el('div', {class: 'card'},
      el('div', {class: 'toolbar'}, text, el('button', {type: 'button', onclick: cancel}, 'Cancel')), bar),
    transport: watchedTransport((sent, total) => {
      if (!sent) return;
      const left = (performance.now() - started) / 1000 * (total - sent) / sent;
      bar.value = sent / total;
      fill(text, sent === total ? 'Storing the upload…'
        : `Sent ${formatSize(sent)} of ${formatSize(total)}, about ${formatDuration(left)} left`);
    }),
  };
}

/**
 * @param {string} title
 * @param {import('../dom.js').Child[]} children
 */
function step(title, ...children) {
  return el('section', {class: 'card stack'}, el('h2', {}, title), ...children);
}

function corpusFilters() {
  return el('details', {}, el('summary', {}, 'Read only a part'),
    el('div', {class: 'columns'},
      field('Projects whose name holds', el('input', {name: 'project_filter', spellcheck: 'false'})),
      field('At most this many projects', el('input', {name: 'max_projects', type: 'number', min: '1'})),
      field('Language', el('input', {name: 'language_filter', placeholder: 'c, cpp, rust, swift or julia'})),
      field('A sample of this fraction', el('input', {name: 'sample', type: 'number', min: '0', max: '1', step: 'any'}))));
}

/** @type {import('../router.js').View} */
export async function show(root, route, signal) {
  const id = route.query.get('input');
  /** @type {import('../api.js').Job | null} */
  const earlier = id ? await getJson(jobPath(id), {}, signal) : null;
  const analyses = analysisChooser(await catalogue());
  const hint = el('p', {class: 'muted'}, 'With nothing ticked, the daemon chooses from what the input holds.');
  const inputs = earlier ? null : inputChooser(signal);
  const labels = el('input', {placeholder: 'project=app, branch=main', value: labelsAsText(route.query)});
  const status = el('div');
  const start = el('button', {class: 'primary'}, 'Start the job');

  async function submit() {
    const parameters = readParameters(form);
    const picked = inputs?.picked() ?? [];
    if (!earlier && !picked.length && !parameters.query.has('corpus_dir')) {
      throw new Error('Drop some files, or type a path on the server.');
    }
    const types = analyses.types();
    const had = types.filter((type) => earlier?.results[type] && !earlier.results[type].job);
    if (had.length && had.length === types.length) throw new Error(`The job has ${had.join(', ')} already.`);
    const more = {type: types.join() || 'auto', ...earlier ? {} : parseLabels(labels.value)};
    for (const [name, value] of Object.entries(more)) parameters.query.set(name, value);
    const upload = new AbortController();
    signal.addEventListener('abort', () => upload.abort());
    const {element, transport} = uploadMeter(() => upload.abort());
    fill(status, element);
    const job = await send(earlier ? `${jobPath(earlier.id)}/analyses` : 'v1/jobs', parameters, picked.length ? asOneFile(picked) : null,
      {transport, signal: upload.signal}).catch(async (error) => {
      if (error.status === 0) await checkUnchanged(picked);
      throw error;
    });
    if (earlier) {
      fill(status, loadingState('Running…'));
      await waitForEnd(job.id, signal);
    }
    navigate(earlier ? `/jobs/${earlier.id}/${types.find((type) => !had.includes(type)) ?? 'overview'}` : `/jobs/${job.id}`);
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    start.disabled = true;
    await submit().catch((error) => fill(status, error.name === 'AbortError'
      ? notice('info', 'The upload was cancelled.') : errorState(error, 'The job did not start')));
    start.disabled = false;
    status.scrollIntoView({block: 'nearest'});
  }

  const form = el('form', {class: 'submit', onsubmit},
    el('div', {class: 'stack'}, earlier ? step('Input', el('p', {}, 'The inputs of job ', el('a', {href: href(`/jobs/${earlier.id}`)}, earlier.id),
      ': ', el('code', {}, sourceText(earlier)), filtersText(earlier) && `, with ${filtersText(earlier)}`, '. The results join that job.'))
      : [step('Input', inputs?.element, corpusFilters()),
        el('div', {class: 'card'}, field('Labels', labels, 'Optional. They find the job again, for comparisons and trends.'))]),
    step('Analyses', hint, analyses.element),
    el('div', {class: 'stack finish'}, status, el('div', {}, start)));
  // A browser cannot point at a field that is folded away.
  form.addEventListener('invalid', (event) => /** @type {Element} */ (event.target).closest('details')?.toggleAttribute('open', true), true);
  fill(root, el('div', {}, el('h1', {}, earlier ? 'Other analyses' : 'New job'),
    el('p', {class: 'muted'}, 'See what is in your bitcode, and what the optimizer did to your code.')), form);
}
