// Building elements. Strings only ever become text nodes or attribute values, never markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child False, null and undefined are left out. */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @param {Child[]} children */
function nodes(children) {
  return children.flat(2).flatMap((child) => {
    if (child === false || child === null || child === undefined) return [];
    return [child instanceof Node ? child : String(child)];
  });
}

/**
 * el('button', {class: 'primary', disabled: true, onclick: run}, 'Run')
 * The page's policy forbids the attribute `style`; set element.style instead.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (value === true) element.setAttribute(name, '');
    else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, String(value));
    }
  }
  element.append(...nodes(children));
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...nodes(children));
}

/**
 * A control under its label.
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [help]
 */
export function field(label, control, help) {
  return el('label', {class: 'field'}, el('span', {}, label), control, help && el('small', {}, help));
}

/**
 * @param {(string | [value: string, text: string])[]} options
 * @param {string | null} chosen
 * @param {Attributes} [attributes]
 */
export function select(options, chosen, attributes) {
  return el('select', attributes, options.map((option) => {
    const [value, text] = typeof option === 'string' ? [option, option] : option;
    return el('option', {value, selected: value === chosen}, text);
  }));
}

/** @param {string} [text] */
export function loadingState(text = 'Loading…') {
  return el('div', {class: 'state loading', role: 'status'}, text);
}

/**
 * @param {string} title
 * @param {Child[]} advice
 */
export function emptyState(title, ...advice) {
  return el('div', {class: 'state'}, el('h3', {}, title), el('p', {}, ...advice));
}

/**
 * @param {'info' | 'good' | 'warn' | 'bad'} tone
 * @param {Child[]} children
 */
export function notice(tone, ...children) {
  return el('div', {class: `notice ${tone}`, role: tone === 'bad' ? 'alert' : null}, ...children);
}

/**
 * @param {unknown} error
 * @param {string} [title]
 */
export function errorState(error, title = 'That did not work') {
  const cause = error instanceof Error ? error.message : String(error);
  return notice('bad', el('strong', {}, title), el('p', {}, cause));
}

/**
 * Shows the loading state in `parent`, and then what `make` gives, or its error.
 * @param {Element} parent
 * @param {AbortSignal} signal
 * @param {() => Promise<Child>} make
 */
export async function load(parent, signal, make) {
  fill(parent, loadingState());
  const content = await make().catch((error) => errorState(error));
  if (!signal.aborted) fill(parent, content);
}
