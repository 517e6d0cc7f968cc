// Running the gate on two stored jobs, and its report.
import {curlLine, requestJson, withQuery} from './api.js';
import {el, errorState, field, fill, loadingState, notice} from './dom.js';
import {formatCount} from './format.js';
import {lineLink} from './jobs/overview.js';
import {copyable} from './table/controls.js';

/**
 * @typedef {import('./api.js').Job} Job
 * @typedef {{rule: string, level: string, function: string, file: string, line: number,
 *   message: string, reason: string}} Finding
 * @typedef {{verdict: 'pass' | 'fail' | 'inconclusive', head: string, findings: Finding[], warnings: string[],
 *   problems: {rule: string | null, message: string}[],
 *   coverage: {compared: number, added: number, removed: number, unseen: string[]},
 *   rules: {rule: string, level: string, judged: boolean, findings: number}[]}} Report
 */

const VERDICTS = /** @type {const} */ ({
  pass: ['good', 'Pass', 'No rule at level fail fired.'],
  fail: ['bad', 'Fail', 'The head breaks a rule.'],
  inconclusive: ['warn', 'Inconclusive', 'Evidence is missing or damaged, so this is no pass.'],
});
const FINDINGS_AT_FIRST = 10;
const FINDINGS_AT_A_CLICK = 200;
const EXAMPLE_RULES = '{"version": 1, "rules": [{"rule": "lost_inlining", "level": "off"}]}';

/** @typedef {{rules: string, report: Promise<Report>}} Run */

/**
 * Each pair's rules and newest gate. They belong to no view, so leaving one loses neither.
 * @type {Map<string, {rules: string, run?: Run}>}
 */
const gates = new Map();

/**
 * @param {Finding} finding
 * @param {string} head
 */
function findingItem(finding, head) {
  return el('li', {},
    el('div', {class: 'toolbar'},
      el('span', {class: `badge ${finding.level === 'fail' ? 'bad' : 'warn'}`}, `${finding.level}: ${finding.rule}`),
      lineLink(head, finding, `${finding.file}${finding.line > 0 ? `:${finding.line}` : ''}`)),
    el('p', {}, finding.function && [el('code', {}, finding.function), ': '], finding.message),
    finding.reason && el('p', {class: 'muted'}, `The compiler says: ${finding.reason}`));
}

/**
 * @param {Finding[]} findings The worst first.
 * @param {string} head
 */
function findingList(findings, head) {
  const list = el('ol', {class: 'findings', 'aria-label': 'Findings', tabindex: 0});
  const more = el('button', {onclick: () => extend(FINDINGS_AT_A_CLICK)});
  const footer = el('div', {}, more);
  /** @param {number} count */
  function extend(count) {
    list.append(...findings.slice(list.children.length, list.children.length + count).map((finding) => findingItem(finding, head)));
    const left = findings.length - list.children.length;
    more.textContent = `Show more (${formatCount(left, 'finding')} left)`;
    if (!left && document.activeElement === more) list.focus();
    footer.hidden = !left;
  }
  extend(FINDINGS_AT_FIRST);
  return [list, footer];
}

/** @param {Report['rules'][number]} rule */
function ruleBadge({rule, level, judged, findings}) {
  const tone = findings ? (level === 'fail' ? 'bad' : 'warn') : judged ? 'good' : '';
  return el('span', {class: `badge ${tone}`}, `${rule}: ${judged || findings ? formatCount(findings, 'finding') : 'not judged'}`);
}

/** @param {Report} report */
function reportView({verdict, head, findings, problems, warnings, rules, coverage}) {
  const [tone, word, meaning] = VERDICTS[verdict];
  return [
    notice(tone, el('strong', {class: 'verdict'}, word), ` ${meaning}`),
    el('div', {class: 'toolbar'}, rules.map(ruleBadge)),
    el('p', {class: 'muted'}, `Compared ${formatCount(coverage.compared, 'function')}, with ${coverage.added} added and `,
      `${coverage.removed} removed.`, coverage.unseen.map((text) => ` ${text}.`)),
    ...problems.map(({rule, message}) => notice('warn', el('strong', {}, rule ? `Cannot judge ${rule}: ` : 'Cannot judge: '), message)),
    ...warnings.map((warning) => notice('info', warning)),
    ...findings.length ? findingList(findings, head) : [],
  ];
}

/**
 * A gate writes its verdict on the head, so it runs only on a click and never from a link.
 * @param {Job} base
 * @param {Job} head
 * @param {AbortSignal} signal
 */
export function gateCard(base, head, signal) {
  const url = withQuery('v1/gate', {base: base.id, head: head.id});
  const gate = gates.get(url) ?? {rules: ''};
  gates.set(url, gate);
  const rules = el('textarea', {class: 'mono', rows: 4, spellcheck: 'false', placeholder: EXAMPLE_RULES,
    oninput: () => { gate.rules = rules.value; }}, gate.rules);
  const outcome = el('div', {class: 'stack', 'aria-live': 'polite'});
  const button = el('button', {class: 'primary', onclick: start}, 'Run the gate');

  /** @param {Run} run */
  async function follow(run) {
    fill(outcome, loadingState('Judging the two builds…'));
    const words = run.rules ? ['--form-string', `rules=${run.rules}`] : ['-X', 'POST'];
    const shown = await run.report.then((report) => [...reportView(report), copyable('The same verdict with curl', curlLine(url, ...words))],
      (error) => errorState(error, 'The gate did not run'));
    if (gate.run === run && !signal.aborted) fill(outcome, shown);
  }

  function start() {
    // One line, for the sake of the curl line. A JSON string cannot hold a line break.
    const oneLine = gate.rules.trim().replace(/\s*\n\s*/g, ' ');
    const body = JSON.stringify(oneLine ? {rules: gate.rules} : {});
    follow(gate.run = {rules: oneLine, report: requestJson(url, {method: 'POST', body, headers: {'Content-Type': 'application/json'}})});
  }

  if (gate.run) follow(gate.run);
  else if (head.verdict) fill(outcome, el('p', {}, `The head's last gate, perhaps against another base, gave: ${head.verdict}.`));
  return el('section', {class: 'card stack', 'aria-label': 'Gate'},
    el('div', {class: 'toolbar gate-heading'}, el('div', {}, el('h2', {}, 'Gate'),
      el('p', {class: 'muted'}, 'Did the head lose an optimization? The verdict is recorded on the head, ',
        'and a head that does not pass is no longer picked as the latest baseline.')), button),
    el('details', {open: Boolean(gate.rules)}, el('summary', {}, 'Rules'),
      field('Rules, as JSON', rules, 'With none, lost vectorization and stack growth fail, and lost inlining, instruction growth, narrower vectors and lost idioms warn.')),
    outcome);
}
