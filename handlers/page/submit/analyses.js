// The part of the form that chooses analyses and their parameters, built from /v1/analyses.
import {el, field, fill, select} from '../dom.js';

/** @typedef {import('../api.js').Analysis} Analysis */
/** @typedef {import('../api.js').Parameter} Parameter */

/** @type {Record<string, {title: string, help: string, usual: string[]}>} */
const KINDS = {
  remarks: {title: 'Optimization remarks', help: 'What the optimizer did, from -fsave-optimization-record',
    usual: ['loops', 'remarks', 'function_size', 'remark_passes', 'inline_summary']},
  bitcode: {title: 'Bitcode', help: 'What is in modules, objects and libraries',
    usual: ['module_size', 'module_properties', 'module_instruction_distribution', 'instantiations']},
  profile: {title: 'Profiles', help: 'What an instrumented program did',
    usual: ['hotspots', 'bytes_flops', 'line_costs', 'allocation_sites']},
  objects: {title: 'Machine code', help: 'What is in objects, libraries and programs', usual: ['machine_code']},
  bitstream: {title: 'Bitstream layout', help: 'Where the bits of a file go', usual: ['bitstream_blocks']},
};

/** @param {Parameter} parameter */
function controlFor({name, kind, choices, required, default: fallback}) {
  if (choices) return select([['', `default (${fallback ?? 'none'})`], ...choices], '', {name, required});
  if (kind === 'flag') return select([['', 'default'], ['1', 'yes'], ['0', 'no']], '', {name});
  if (kind === 'texts') return el('textarea', {name, required, rows: 1, placeholder: 'One on each line'});
  return el('input', {name, required, type: kind === 'file' ? 'file' : 'text', placeholder: fallback});
}

/**
 * One field for each parameter of the chosen analyses; it keeps its value as the choice changes.
 * @param {HTMLElement} parent
 * @param {Analysis[]} chosen
 * @param {Map<string, HTMLElement>} fields
 */
function showParameters(parent, chosen, fields) {
  fill(parent, chosen.filter(({parameters}) => parameters.length).map(({name: type, parameters}) => {
    const group = fields.get(type) ?? el('details', {open: parameters.some(({required}) => required)},
      el('summary', {}, 'Parameters of ', el('code', {}, type)),
      el('div', {class: 'columns'}, parameters.map((parameter) => (
        field(parameter.name, controlFor({...parameter, name: `${type}.${parameter.name}`}), parameter.help)))));
    fields.set(type, group);
    return group;
  }));
}

/** @param {Analysis[]} analyses */
export function analysisChooser(analyses) {
  const boxes = new Map(analyses.map(({name}) => [name, el('input', {type: 'checkbox', 'aria-label': name, onchange: update})]));
  const parameters = el('div', {class: 'parameters'});
  const fields = new Map();
  const groups = [...new Set([...Object.keys(KINDS), ...analyses.map(({input}) => input)])].map(groupOf);

  /** @param {string} kind */
  function groupOf(kind) {
    const members = analyses.filter(({input}) => input === kind);
    const {title = kind, help = '', usual = [members[0].name]} = KINDS[kind] ?? {};
    const badges = el('div', {class: 'toolbar'});
    /** @param {boolean} on */
    const set = (on) => {
      for (const {name} of members) Object.assign(boxes.get(name) ?? {}, {checked: on && usual.includes(name)});
    };
    const all = el('input', {type: 'checkbox', onchange: () => { set(all.checked); update(); }});
    const element = el('div', {class: 'kind'},
      el('label', {class: 'choice'}, all, el('span', {}, el('strong', {}, title), ' ', el('small', {}, help))),
      badges,
      el('details', {}, el('summary', {}, `Choose among ${members.length}`),
        el('div', {class: 'columns'}, members.map(({name, help: purpose}) => el('label', {class: 'choice'},
          boxes.get(name), el('span', {}, el('code', {}, name), el('br'), el('small', {}, purpose)))))));
    return {kind, usual, element, all, badges};
  }

  function chosen() {
    const usual = groups.flatMap((group) => group.usual);
    const rank = (/** @type {Analysis} */ {name}) => (usual.includes(name) ? usual.indexOf(name) : usual.length);
    return analyses.filter(({name}) => boxes.get(name)?.checked).sort((a, b) => rank(a) - rank(b));
  }

  function update() {
    for (const {kind, all, badges} of groups) {
      const own = chosen().filter(({input}) => input === kind);
      all.checked = own.length > 0;
      badges.hidden = !all.checked;
      fill(badges, own.map(({name}) => el('span', {class: 'badge info'}, name)));
    }
    showParameters(parameters, chosen(), fields);
  }

  update();
  return {
    element: el('div', {class: 'stack'}, groups.map(({element}) => element), parameters),
    types: () => chosen().map(({name}) => name),
  };
}
