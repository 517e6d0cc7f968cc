// The form that starts a job. With ?input=ID it takes that job's inputs.
import {catalogue, requestJson, withQuery} from '../api.js';
import {el, errorState, field, fill, notice, select} from '../dom.js';
import {formatDuration, formatSize} from '../format.js';
import {labelsAsText, parseLabels} from '../labels.js';
import {guessKinds} from './picking.js';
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
      for (const line of value.split(/\r?\n/).filter((text) => text.trim())) query.append(name, line);
    } else if (value.name) {
      parts.append(name, value);
    }
  }
  return {query, parts};
}

/**
 * @param {ReturnType<typeof readParameters>} parameters
 * @param {File | null} input
 * @param {import('../api.js').Options} options
 * @returns {Promise<import('../api.js').Job>}
 */
function send({query, parts}, input, options) {
  const hasParts = !parts.keys().next().done;
  if (input && hasParts) parts.append('file', input);
  else if (input) query.set('filename', input.name);
  // A file's own type must not go along: application/json would mean parameters.
  const body = hasParts ? parts : input?.slice();
  return requestJson(withQuery('v1/jobs', query), {...options, method: 'POST', body});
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
  const languages = Object.entries({'': 'Any', c: 'C', cpp: 'C++'});
  return el('details', {}, el('summary', {}, 'Read only a part'),
    el('div', {class: 'columns'},
      field('Projects whose name holds', el('input', {name: 'project_filter', spellcheck: 'false'})),
      field('At most this many projects', el('input', {name: 'max_projects', type: 'number', min: '1'})),
      field('Language', select(languages, '', {name: 'language_filter'}))));
}

/** @type {import('../router.js').View} */
export async function show(root, route, signal) {
  const earlier = route.query.get('input');
  const analyses = analysisChooser(await catalogue());
  const hint = el('p', {class: 'muted'}, 'Tick what the input holds. Each file is read once for all analyses.');
  const inputs = earlier ? null : inputChooser(async (picked) => {
    const kinds = await guessKinds(picked);
    if (kinds.length) analyses.propose(kinds);
    fill(hint, kinds.length ? 'Chosen from the names of the files. Change them as you like.'
      : 'The names of the files do not say what they hold, so check this choice.');
  }, signal);
  const labels = el('input', {placeholder: 'project=app, branch=main', value: labelsAsText(route.query)});
  const status = el('div');
  const start = el('button', {class: 'primary'}, 'Start the job');

  async function submit() {
    const parameters = readParameters(form);
    const picked = inputs?.picked() ?? [];
    if (!earlier && !picked.length && !parameters.query.has('corpus_dir')) {
      throw new Error('Drop some files, or type a path on the server.');
    }
    if (!analyses.types().length) throw new Error('Choose at least one analysis.');
    const more = {type: analyses.types().join(), ...parseLabels(labels.value), ...earlier ? {input: earlier} : {}};
    for (const [name, value] of Object.entries(more)) parameters.query.set(name, value);
    const upload = new AbortController();
    signal.addEventListener('abort', () => upload.abort());
    const {element, transport} = uploadMeter(() => upload.abort());
    fill(status, element);
    const job = await send(parameters, picked.length ? asOneFile(picked) : null, {transport, signal: upload.signal});
    navigate(`/jobs/${job.id}`);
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
    el('div', {class: 'stack'},
      step('Input', inputs?.element ?? el('p', {}, 'The inputs of job ', el('a', {href: href(`/jobs/${earlier}`)}, earlier), '.'),
        corpusFilters()),
      el('div', {class: 'card'}, field('Labels', labels, 'Optional. They find the job again, for comparisons and trends.'))),
    step('Analyses', hint, analyses.element),
    el('div', {class: 'stack finish'}, status, el('div', {}, start)));
  analyses.propose(['bitcode']);
  fill(root, el('div', {}, el('h1', {}, 'New job'),
    el('p', {class: 'muted'}, 'See what is in your bitcode, and what the optimizer did to your code.')), form);
}
