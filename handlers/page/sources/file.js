// One source file, with its notes beside the lines.
import {request, withQuery} from '../api.js';
import {el, emptyState, fill, notice, select} from '../dom.js';
import {formatCount, formatNumber} from '../format.js';
import {href, remember} from '../router.js';
import {TYPES, greatestHotness, groupBy, hottestFirst, isScalarLoop, loadNotes, sourcesPath, total} from './data.js';
import {drawNotes} from './notes.js';

/**
 * @typedef {import('./data.js').Note} Note
 * @typedef {import('./data.js').SourceFile} SourceFile
 * @typedef {{number: number, text: string | null, notes: Note[], count: number, hotness: number | null}} Line
 */

const BLOCK_LINES = 60;
const HOTTEST_SHOWN = 7;
const CONTEXT_LINES = 2;

/** @type {Record<string, [label: string, cause: string]>} */
export const STATES = {
  missing: ['no source', 'No input of the job is this file. Send the sources along with the remarks to see them side by side.'],
  ambiguous: ['ambiguous', 'The path does not tell which input this is.'],
  too_short: ['another version', 'The input of this name ends before the last remark, so it is not what was compiled.'],
  too_large: ['too large', 'The file is over 16 MiB.'],
  not_text: ['not text', 'The file has NUL bytes. If it is UTF-16, save it as UTF-8.'],
  unreadable: ['unreadable', 'The file is damaged or cannot be read.'],
};

/** @param {SourceFile} file */
function whyNoSource({state, mentions: [{candidates}]}) {
  return notice(state === 'missing' ? 'info' : 'warn', STATES[state][1],
    candidates && el('p', {}, 'Inputs with this name: ', el('code', {}, candidates.replaceAll('\n', ', '))));
}

/**
 * @param {string[] | null} texts
 * @param {Map<number, Note[]>} notes
 * @param {URLSearchParams} query
 * @returns {Line[]}
 */
function linesToShow(texts, notes, query) {
  const kept = new Map([...notes].map(([number, all]) => [number, all.filter((note) => (
    (query.get('type') ?? note.type) === note.type && (query.get('pass') ?? note.pass) === note.pass &&
    (!query.has('scalar') || isScalarLoop(note))))]));
  const noted = [...kept.keys()].filter((number) => kept.get(number)?.length);
  const near = new Set(noted.flatMap((number) => (
    Array.from({length: 2 * CONTEXT_LINES + 1}, (_, step) => number - CONTEXT_LINES + step))));
  const plain = (texts ?? []).map((_, index) => index + 1).filter((number) => !(query.has('brief') || query.has('scalar')) || near.has(number));
  return [...new Set([...plain, ...noted])].sort((a, b) => a - b).map((number) => {
    const own = kept.get(number) ?? [];
    return {number, text: texts?.[number - 1] ?? null, notes: own, count: total(own, 'count'), hotness: greatestHotness(own)};
  });
}

/**
 * Lines are drawn in blocks as they come into view. Until then a block holds its bare text, which
 * the browser can search.
 * @param {Line[]} lines
 * @param {(line: Line, before: Line | undefined) => HTMLElement} drawLine
 */
function lazyListing(lines, drawLine) {
  /** @type {Map<Element, number>} */
  const waiting = new Map();
  /** @param {Element | undefined} block */
  function draw(block) {
    const start = block && waiting.get(block);
    if (!block || start === undefined) return;
    waiting.delete(block);
    block.className = '';
    fill(block, lines.slice(start, start + BLOCK_LINES).map((line, step) => drawLine(line, lines[start + step - 1])));
  }
  const watcher = new IntersectionObserver((entries) => {
    for (const entry of entries) if (entry.isIntersecting) draw(entry.target);
  }, {rootMargin: '1000px'});
  for (let start = 0; start < lines.length; start += BLOCK_LINES) {
    const block = el('div', {class: 'waiting'}, lines.slice(start, start + BLOCK_LINES).map(({text}) => `${text ?? ''}\n`).join(''));
    waiting.set(block, start);
    watcher.observe(block);
  }
  const blocks = [...waiting.keys()];
  draw(blocks[0]);
  /** @param {number} number Gives that line, or the next that is listed. */
  function reveal(number) {
    const index = lines.findIndex((line) => line.number >= number);
    const at = Math.floor(index / BLOCK_LINES);
    for (const near of [at - 1, at, at + 1]) draw(blocks[near]);
    return blocks[at]?.children[index % BLOCK_LINES];
  }
  return {blocks, reveal, stop: () => watcher.disconnect()};
}

/**
 * @param {Note[]} notes
 * @param {'type' | 'pass'} key
 * @param {string | null} chosen
 * @returns {[string, string][]}
 */
function choices(notes, key, chosen) {
  const groups = groupBy(notes, (note) => note[key]);
  if (chosen && !groups.has(chosen)) groups.set(chosen, []);
  const order = key === 'type' ? TYPES.filter((type) => groups.has(type)) : [...groups.keys()].filter(Boolean).sort();
  return order.map((value) => [value,
    `${value === 'loop' ? 'loop verdicts' : value} (${formatNumber(total(groups.get(value) ?? [], 'count'))})`]);
}

class FileView {
  hottest = el('nav', {class: 'hottest', 'aria-label': 'Hottest lines'});
  body = el('div');
  /** @type {ReturnType<typeof lazyListing> | undefined} */
  listing;

  /**
   * @param {import('../router.js').Route} route
   * @param {string[] | null} texts
   * @param {Map<number, Note[]>} notes
   */
  constructor({path, query}, texts, notes) {
    this.path = path;
    this.query = query;
    this.texts = texts;
    this.notes = notes;
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  set(name, value) {
    if (value) this.query.set(name, value);
    else this.query.delete(name);
    remember(this.path, this.query);
  }

  /** @param {ScrollLogicalPosition} block */
  showChosenLine(block) {
    this.body.querySelector('.chosen')?.classList.remove('chosen');
    const line = this.query.has('line') ? this.listing?.reveal(Number(this.query.get('line'))) : null;
    line?.classList.toggle('chosen', line.id === `line-${this.query.get('line')}`);
    line?.scrollIntoView({block});
  }

  /**
   * @param {number} number
   * @param {ScrollLogicalPosition} block
   * @param {import('../dom.js').Child[]} children
   */
  link(number, block, ...children) {
    const target = href(this.path, {...Object.fromEntries(this.query), line: number});
    return el('a', {href: target, onclick: (/** @type {MouseEvent} */ event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.set('line', String(number));
      this.showChosenLine(block);
    }}, ...children);
  }

  /**
   * @param {Line} line
   * @param {Line | undefined} before
   * @param {(line: Line) => number} heatOf
   */
  drawLine(line, before, heatOf) {
    const link = this.link(line.number, 'nearest', line.number || '–');
    if (!line.count) link.tabIndex = -1;
    const text = line.number ? el('code', {}, line.text) : el('small', {}, 'The optimizer lost the line of these');
    text.style.setProperty('--indent', `${Math.min(line.text?.match(/^ */)?.[0].length ?? 0, 12) + 4}ch`);
    const row = el('div', {class: 'line', id: `line-${line.number}`}, link, text, line.count > 0 && drawNotes(line.notes, !this.query.has('pass')));
    row.classList.toggle('noted', line.count > 0);
    row.classList.toggle('after-gap', Boolean(before) && before?.number !== line.number - 1);
    if (line.count) link.style.setProperty('--heat', `${Math.round(8 + 52 * Math.min(heatOf(line), 1))}%`);
    return row;
  }

  draw() {
    const lines = linesToShow(this.texts, this.notes, this.query);
    const ranked = lines.filter((line) => line.count && line.number).sort(hottestFirst('count'));
    const measure = ranked[0]?.hotness ? 'hotness' : 'count';
    const heatOf = (/** @type {Line} */ line) => Math.sqrt((line[measure] ?? 0) / (ranked[0]?.[measure] ?? 1));
    fill(this.hottest, ranked.length > 0 && el('small', {}, measure === 'count' ? 'Most remarks' : 'Hottest'),
      ranked.slice(0, HOTTEST_SHOWN).map((line) => (
        this.link(line.number, 'center', `L${line.number} `, el('small', {}, formatNumber(line[measure] ?? 0))))));
    this.listing?.stop();
    this.listing = lazyListing(lines, (line, before) => this.drawLine(line, before, heatOf));
    fill(this.body, lines.some((line) => line.count)
      ? el('div', {class: this.texts ? 'listing' : 'listing bare'}, this.listing.blocks)
      : emptyState('No remark of this file passes the filters'));
    this.showChosenLine('center');
  }

  controls() {
    const all = [...this.notes.values()].flat();
    /** @type {(name: string, value: string) => void} */
    const change = (name, value) => {
      this.set(name, value);
      this.draw();
    };
    /** @type {(key: 'type' | 'pass', label: string, any: string) => HTMLElement} */
    const filter = (key, label, any) => select([['', any], ...choices(all, key, this.query.get(key))],
      this.query.get(key), {'aria-label': label, onchange: (event) => change(key, event.target.value)});
    return el('div', {class: 'toolbar source-controls'}, filter('type', 'Type', 'All types'), filter('pass', 'Pass', 'All passes'),
      this.texts && el('label', {}, el('input', {type: 'checkbox', checked: this.query.has('brief'),
        onchange: (event) => change('brief', event.target.checked ? '1' : '')}), ' Only near remarks'),
      all.some(isScalarLoop) && el('label', {}, el('input', {type: 'checkbox', checked: this.query.has('scalar'),
        onchange: (event) => change('scalar', event.target.checked ? '1' : '')}), ' Only loops that did not vectorize'),
      this.hottest);
  }
}

/**
 * @param {HTMLElement} root
 * @param {import('../router.js').Route} route
 * @param {AbortSignal} signal
 * @param {import('../api.js').Job} job
 * @param {SourceFile} file
 * @param {SourceFile[]} files
 */
export async function showFile(root, route, signal, job, file, files) {
  const [text, notes] = await Promise.all([
    file.state === 'found'
      ? request(withQuery(`${sourcesPath(job)}/source`, file.address), {signal}).then((reply) => reply.text()) : null,
    loadNotes(job, file, files, signal)]);
  const view = new FileView(route, text?.replace(/\n$/, '').split('\n') ?? null, notes);
  signal.addEventListener('abort', () => view.listing?.stop());
  const spellings = [...new Set(file.mentions.map((mention) => mention.file))].filter((name) => name !== file.name);
  fill(root,
    el('div', {}, el('h2', {class: 'source-name'}, el('a', {href: href(route.path)}, 'Files'), ' / ', file.name),
      el('p', {class: 'muted source-name'}, [
        file.remarks && formatCount(file.remarks, 'remark'), file.loops && formatCount(file.loops, 'loop verdict'),
        file.origin && `named by modules in ${file.origin}`, spellings.length && `compiled as ${spellings.join(', ')}`,
      ].filter(Boolean).join(' · '))),
    text === null && whyNoSource(file), el('div', {}, view.controls(), view.body));
  view.draw();
}
